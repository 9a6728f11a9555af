"""Schemathesis sends valid and invalid requests to every operation that the OpenAPI document has."""

import asyncio
from collections import Counter

import pytest
import requests
import schemathesis
from hypothesis import Phase, given
from hypothesis import settings as tries
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from shophand import tokens
from shophand.identity import Actor
from shophand.settings.gateway import RateLimits
from shophand_cli.stack import embedded
from tests.gateway.harness import ANN

BOSS = Actor(id="boss", role="staff", permissions=("*",))


def probe(url, bearers):
    statuses = Counter()
    with requests.Session() as http:
        http.trust_env = False
        document = http.get(f"{url}/openapi.json", headers=bearers[0]).json()
        schema = schemathesis.openapi.from_dict(document)
        schema.validate()
        schema.config.generation.update(with_security_parameters=False)

        def send(case):
            for bearer in bearers:
                request = case.as_transport_kwargs(base_url=url, headers=bearer)
                with http.request(**request, stream=True, timeout=60, allow_redirects=False) as response:
                    assert response.status_code < 500, response.text
                    if response.headers.get("content-type") != "text/event-stream":
                        case.validate_response(
                            response, checks=[response_schema_conformance, status_code_conformance]
                        )
                statuses[case.operation.label, response.status_code] += 1
                if response.status_code != 403:
                    return

        for found in schema.get_all_operations():
            operation = found.ok()
            takes_input = list(operation.iter_parameters()) or list(operation.body)
            for mode in list(schemathesis.GenerationMode)[: 2 if takes_input else 1]:
                cases = operation.as_strategy(generation_mode=mode)
                tries(max_examples=10, phases=[Phase.generate])(given(cases)(send))()
    return statuses


@pytest.mark.timeout(400)
async def test_no_request_gets_a_500_or_an_answer_that_the_document_lacks(settings):
    settings = settings.changed(gateway={"rate": dict.fromkeys(RateLimits.model_fields, 10**6)})
    async with embedded(settings) as stack:
        bearers = [
            {"Authorization": f"Bearer {tokens.sign(settings.gateway, 'demo', who)}"} for who in (ANN, BOSS)
        ]
        statuses = await asyncio.to_thread(probe, stack.url, bearers)
    assert statuses["POST /v1/turns", 200]
    assert statuses["POST /v1/turns", 422]
    assert 401 not in {status for _, status in statuses}
