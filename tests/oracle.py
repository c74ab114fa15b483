"""The method by brute force, straight from its definition. It shares no code with the package."""

import math
import random
from functools import cache

EX = "http://example.org/"
THING = "http://www.w3.org/2002/07/owl#Thing"


class World:
    """A random hierarchy with several roots and parents, implied edges and cycles, and its annotations."""

    def __init__(self, seed, concepts=None, resources=None, longest=6):
        self.random = rng = random.Random(seed)
        self.classes = [f"{EX}c{n}" for n in rng.sample(range(1000), concepts or rng.randint(1, 30))]
        self.edges = set()
        for place, child in enumerate(self.classes[1:], 1):
            earlier = self.classes[max(0, place - rng.choice([2, 5, 1000])) : place]
            self.edges |= {(child, rng.choice(earlier)) for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 3]))}
        if rng.random() < 0.3:
            self.edges |= {(rng.choice(self.classes), rng.choice(self.classes)) for _ in range(2)}
        self.annotations = {f"{EX}r{n}": self.sample(longest) for n in range(resources or rng.randint(1, 40))}

    def sample(self, longest):
        pool = [*self.classes, THING]
        return self.random.sample(pool, self.random.randint(1, min(longest, len(pool))))

    def write(self, path):
        lines = [f"<{iri}> a <http://www.w3.org/2002/07/owl#Class> ." for iri in self.classes]
        lines += [f"<{a}> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <{b}> ." for a, b in self.edges]
        for resource, concepts in self.annotations.items():
            lines += [f"<{resource}> <http://purl.org/dc/terms/subject> <{iri}> ." for iri in concepts]
        path.write_text("\n".join(lines))
        return path

    def oracle(self, weights="uniform"):
        return Oracle(self.classes, self.edges, self.annotations, weights)


class Oracle:
    def __init__(self, classes, edges, annotations, weights="uniform", authored=None):
        above = {iri: {iri, THING} for iri in [*classes, THING]}
        for _ in above:
            for child, parent in edges:
                above[child] |= above[parent]
        self.same = {a: min(b for b in above[a] if a in above[b]) for a in above}
        self.above = {a: {self.same[b] for b in above[a]} for a in set(self.same.values())}
        self.parents = {
            a: {b for b in ups - {a} if not any(b in self.above[c] for c in ups - {a, b})}
            for a, ups in self.above.items()
        }
        self.vectors = {name: {self.same[iri] for iri in vector} for name, vector in annotations.items()}
        self.authored = {self.same[iri]: weight for iri, weight in (authored or {}).items()}
        self.depth = cache(lambda a: max((self.depth(b) + 1 for b in self.parents[a]), default=0))
        self.weight = cache(getattr(self, "_" + weights.replace("-", "_")))
        self.lub = cache(self._lub)

    def _uniform(self, a):
        shares = (self.weight(b) / sum(b in own for own in self.parents.values()) for b in self.parents[a])
        return min(shares, default=1.0)

    def _authored(self, a):
        below = (weight for b, weight in self.authored.items() if a in self.above[b])
        return self.authored.get(a) or max([self._uniform(a), *below])

    def _annotation_frequency(self, a):
        count = sum(any(a in self.above[b] for b in vector) for vector in self.vectors.values())
        return (count or 0.5) / len(self.vectors)

    def _size(self, a):
        return sum(a in ups for b, ups in self.above.items() if b != THING)

    def _concept_frequency(self, a):
        return self._size(a) / self._size(THING)

    def _intrinsic(self, a):
        everything = self._size(THING)
        return math.exp(math.log(self._size(a)) / math.log(everything) - 1) if everything > 1 else 1.0

    def information(self, a):
        return -math.log(self.weight(a))

    def _lub(self, a, b):
        common = self.above[self.same[a]] & self.above[self.same[b]]
        return min(common, key=lambda c: (-round(self.information(c), 9), -self.depth(c), c))

    def similarity(self, a, b, measure="lin"):
        a, b = self.same[a], self.same[b]
        shared, own = self.information(self.lub(a, b)), self.information(a) + self.information(b)
        if measure == "resnik":
            return shared
        if measure == "jiang-conrath":
            return 1 / (1 + own - 2 * shared)
        return 1.0 if a == b else 2 * shared / own if own else 0.0

    def score(self, request, vector, score="semsim", measure="lin", divisor="request"):
        """`request` may map its concepts to their importance."""
        stated = request if isinstance(request, dict) else dict.fromkeys(request, 1)
        importance = {self.same[iri]: value for iri, value in stated.items()}
        request = set(importance)
        if score == "simgic":
            return self.simgic(request, vector)
        m, n, shared = sum(importance.values()), len(vector), len(request & vector)
        matrix = [[importance[a] * self.similarity(a, b, measure) for b in vector] for a in request]
        forward, backward = sum(map(max, matrix)) / m, sum(map(max, zip(*matrix, strict=True))) / n
        if score == "semsim":
            sizes = {"request": m, "larger": max(m, n), "smaller": min(m, n), "mean": (m + n) / 2}
            return best_pairing(matrix) / sizes.get(divisor, math.sqrt(m * n))
        return {
            "best-match": forward,
            "symmetric-best-match": (forward + backward) / 2,
            "jaccard": shared / len(request | vector),
            "dice": 2 * shared / (m + n),
            "salton": shared / (m * n),
            "cosine": shared / math.sqrt(m * n),
        }[score]

    def simgic(self, first, second):
        a, b = (set().union(*(self.above[iri] for iri in concepts)) for concepts in (first, second))
        either = sum(map(self.information, a | b))
        return sum(map(self.information, a & b)) / either if either else 0.0

    def search(self, request, top=None, threshold=0, require=(), without=(), **scoring):
        def reaches(vector, concept):
            return any(self.same[concept] in self.above[iri] for iri in vector)

        scores = {
            name: round(self.score(request, vector, **scoring), 9)
            for name, vector in self.vectors.items()
            if all(reaches(vector, c) for c in require) and not any(reaches(vector, c) for c in without)
        }
        ranked = sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))
        return [hit for hit in ranked if hit[1] > (threshold or 0)][:top]


def by_the_rules(triples, root=None, part_of=None):
    """The concepts and edges of some triples, whose terms are IRIs under EX or CURIEs of the vocabularies."""

    def stated(link):
        return {(s, o) for s, p, o in triples if p == link}

    def below(tops, edges):
        found = set(tops)
        for _ in edges:
            found |= {child for child, parent in edges if parent in found}
        return found

    def with_own(links):
        return below(links, stated("rdfs:subPropertyOf"))

    endings = ["skos:{}", "skos:{}Transitive", "iso:{}Generic", "iso:{}Partitive", "iso:{}Instantial"]
    up, down = (with_own(name.format(way) for name in endings) for way in ("broader", "narrower"))
    links = {(s, o) if p in up else (o, s) for s, p, o in triples if p in up | down}
    subclasses, types = stated("rdfs:subClassOf"), stated("rdf:type")
    concepts = {s for s, kind in types if kind in below(["skos:Concept"], subclasses)}.union(*links)
    concepts = concepts or {s for s, kind in types if kind == "owl:Class"}.union(*subclasses)
    datatypes = below((s for s, kind in types if kind == "rdfs:Datatype"), subclasses)
    concepts = {iri for iri in concepts - datatypes if iri.startswith(EX)}
    is_a = {edge for edge in links | subclasses if concepts.issuperset(edge)}
    concepts = below([root], is_a) if root else concepts
    return concepts, {edge for edge in is_a | stated(part_of) if concepts.issuperset(edge)}


def best_pairing(matrix):
    """The greatest sum over every set of columns that the rows so far can have used."""
    if len(matrix) < len(matrix[0]):
        matrix = list(zip(*matrix, strict=True))
    best = {frozenset(): 0.0}
    for row in matrix:
        for used, total in list(best.items()):
            for column in set(range(len(row))) - used:
                best[used | {column}] = max(best.get(used | {column}, 0.0), total + row[column])
    return max(best.values())


def ranking(results):
    return [(hit.resource, hit.score) for hit in results]
