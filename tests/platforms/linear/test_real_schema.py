"""The stand-in and the adapter, held to Linear's published schema."""

import orjson
import pytest
from graphql import (
    GraphQLBoolean,
    GraphQLEnumType,
    GraphQLField,
    GraphQLUnionType,
    NoDeprecatedCustomRule,
    build_schema,
    get_named_type,
    get_nullable_type,
    is_leaf_type,
    is_list_type,
    is_non_null_type,
    parse,
    specified_rules,
    validate,
)

from relay.platforms.linear import payloads, queries
from relay.sandbox.linear.execution import schema

DOCUMENTS = {name: text for name, text in vars(queries).items() if name.isupper() and not name.startswith("_")}
SCALARS = {"String": str, "DateTime": str, "Float": int | float, "Boolean": bool, "JSONObject": dict | list}


@pytest.fixture(scope="module")
def real(outside_data):
    return build_schema((outside_data / "linear-schema.graphql").read_text(), assume_valid=True, no_location=True)


def assert_subset(ours, theirs, where, *, inputs):
    assert {name: str(field.type) for name, field in ours.items()} == {
        name: str(theirs[name].type) for name in ours if name in theirs
    }, where
    if inputs:
        assert {name for name, field in theirs.items() if is_non_null_type(field.type)} <= ours.keys(), where
    else:
        for name, field in ours.items():
            assert_subset(field.args, theirs[name].args, f"{where}.{name}", inputs=True)


def test_the_small_schema_is_a_subset(real):
    for name, ours in schema().type_map.items():
        theirs = real.type_map[name]
        assert type(ours) is type(theirs), name
        if isinstance(ours, GraphQLEnumType):
            assert ours.values.keys() <= theirs.values.keys(), name
        elif not is_leaf_type(ours):
            assert_subset(ours.fields, theirs.fields, name, inputs="Input" in type(ours).__name__)


def test_every_query_is_valid_and_uses_nothing_deprecated(real):
    rules = [*specified_rules, NoDeprecatedCustomRule]
    assert {name: validate(real, parse(text), rules) for name, text in DOCUMENTS.items()} == {
        name: [] for name in DOCUMENTS
    }


def test_the_small_schema_serves_every_query():
    assert [name for name, text in DOCUMENTS.items() if validate(schema(), parse(text))] == []


def problems(value, kind, where):
    if value is None:
        return [f"{where} is missing"] if is_non_null_type(kind) else []
    kind = get_nullable_type(kind)
    if is_list_type(kind):
        return [problem for item in value for problem in problems(item, kind.of_type, where)]
    if isinstance(kind, GraphQLUnionType):
        return min((problems(value, member, where) for member in kind.types), key=len)
    if is_leaf_type(kind):
        return [] if isinstance(value, SCALARS.get(kind.name, object)) else [f"{where} is no {kind.name}"]
    if not isinstance(value, dict):
        return [f"{where} is no object"]
    found = [f"{where}.{name} is unknown" for name in value.keys() - kind.fields.keys()]
    for name, field in kind.fields.items():
        found += problems(value.get(name), field.type, f"{where}.{name}")
    return found


async def test_the_stand_ins_webhooks_have_the_real_types(real, agent):
    linear = agent.linear
    await linear.create_issue(agent.nora, "BG", "Slow", "Very.", delegate=linear.relay, labels=["Bug"])
    await linear.update(None, "BG-43", assignee=agent.marcus)
    await linear.stop(agent.nora, "BG-43")
    await linear.move(agent.nora, "BG-43", linear.add_team("OPS", "Operations"))
    comment = await linear.comment(linear.add_user("Cy", external=True), "BG-42", "@relay hi", synced=True)
    await linear.edit_comment(comment, "Hello")
    await agent.run_turns()
    await linear.delete_comment(comment)
    bodies = [orjson.loads(delivery.body) for delivery in linear.deliveries]
    assert len({(body["type"], body["action"]) for body in bodies}) == 7
    for body in bodies:
        envelope = "AgentSessionEventWebhookPayload" if "agentSession" in body else "EntityWebhookPayload"
        assert problems(body, real.type_map[envelope], body["type"]) == []
        if "data" in body:
            assert problems(body["data"], real.type_map[f"{body['type']}WebhookPayload"], "data") == []


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (payloads.IssueEvent, "EntityWebhookPayload"),
        (payloads.CommentEvent, "EntityWebhookPayload"),
        (payloads.IssueData, "IssueWebhookPayload"),
        (payloads.CommentData, "CommentWebhookPayload"),
        (payloads.SessionData, "AgentSessionWebhookPayload"),
        (payloads.ActivityData, "AgentActivityWebhookPayload"),
    ],
)
def test_relay_reads_only_real_fields_and_requires_no_optional_one(real, model, name):
    fields = get_named_type(real.type_map[name]).fields
    if model is payloads.CommentData:  # The API's comments are read with it too, and some webhooks have their mark.
        fields = fields | {"isArtificialAgentSessionRoot": GraphQLField(GraphQLBoolean)}
    for field in model.model_fields.values():
        assert field.alias in fields
        assert not field.is_required() or is_non_null_type(fields[field.alias].type)
