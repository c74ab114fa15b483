import pytest

import wosr_kg
from tests.support import turtle

# Number, parent, label and synonym.
FINDINGS = """\
1,,Finding,
2,1,Seizure,Epilepsy
3,1,Hearing impairment,Hearing loss
4,3,Sensorineural hearing impairment,Sensorineural hearing loss
5,1,Small hand,
6,1,Small foot,
7,1,Cleft lip,
8,1,Cleft palate,
9,1,Short stature,
10,1,Short neck,
11,1,Neck pain,
12,1,Absent speech,No speech
13,1,Fever,
14,1,Blindness,
15,1,Retinitis,
16,1,Atrial septal defect,ASD
17,1,Vitamin deficiency,
18,17,Vitamin A deficiency,
19,1,Renal cyst,Kidney cyst
20,1,Renal failure,Kidney failure
21,1,Renal stone,
22,1,Hand pain,
23,1,Foot pain,
24,1,Tumor,
25,1,Nevus,
26,1,Palate,
27,1,Café au lait spot,
28,1,Market,
"""


@pytest.fixture(scope="session")
def findings_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    triples = ""
    for concept, parent, label, synonym in (line.split(",") for line in FINDINGS.splitlines()):
        triples += f':c{concept} a skos:Concept ; skos:prefLabel "{label}" .\n'
        triples += f":c{concept} skos:broader :c{parent} .\n" * bool(parent)
        triples += f':c{concept} skos:altLabel "{synonym}" .\n' * bool(synonym)
    rows = "a,Seizure|Hearing loss\nb,Seizure\nc,Small hand|Small foot\nd,Fever\n"
    (folder / "patients.csv").write_text("resource,concept\n" + rows)
    return turtle(folder, triples), folder / "patients.csv"


@pytest.fixture(scope="session")
def findings(findings_files):
    return wosr_kg.open(*findings_files).index()


@pytest.fixture(scope="session")
def hpo(data):
    return wosr_kg.open(data / "hpo/hp.obo.gz", root="Phenotypic abnormality")
