"""Prometheus metrics. Labels come from the route table, never from a request."""

from collections.abc import Iterator
from datetime import datetime
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wosr_kg.service.state import Service

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


def registry_for(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Freshness(service))
    return registry


class _Freshness(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        refresher, index = self._service.refresher, self._service.served.index
        read_at = datetime.fromisoformat(index.as_of).timestamp()
        yield GaugeMetricFamily("wosr_index_timestamp_seconds", "When the sources were read.", read_at)
        yield GaugeMetricFamily("wosr_concepts", "Concepts in the index.", len(index.concepts) - 1)
        yield GaugeMetricFamily("wosr_resources", "Resources in the index.", len(index.resources))
        yield GaugeMetricFamily("wosr_source_up", "1 if the sources can be read.", refresher.source == "up")
        yield GaugeMetricFamily("wosr_heavy_requests", "In or for a worker.", self._service.workers.waiting)
        yield CounterMetricFamily("wosr_refreshes", "Indexes swapped in.", refresher.refreshes)
        yield CounterMetricFamily("wosr_refresh_failures", "Checks that failed.", refresher.failures)


class Measured:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter(
            "wosr_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "wosr_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(perf_counter() - started)
