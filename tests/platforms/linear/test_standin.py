import uuid

import aiohttp
import pytest

from relay.platforms.linear import queries


async def call(world, query, authorization="lin_api_sandbox", **variables):
    body, headers = {"query": query, "variables": variables}, {"Authorization": authorization}
    async with aiohttp.request("POST", world.settings["api_url"], json=body, headers=headers) as response:
        return response.status, await response.json()


async def refusal(world, query, **variables):
    _, body = await call(world, query, **variables)
    return body["errors"][0]["message"]


@pytest.mark.parametrize(("header", "status"), [("lin_api_sandbox", 200), ("Bearer lin_api_sandbox", 400), ("", 401)])
async def test_an_api_key_is_sent_bare(world, header, status):
    assert (await call(world, queries.VIEWER, header))[0] == status


async def test_ids_are_version_4_and_used_once(world):
    values = {"issueId": world.issue.id, "body": "Hi", "id": str(uuid.uuid5(uuid.NAMESPACE_URL, "x"))}
    assert await refusal(world, queries.CREATE_COMMENT, input=values) == "Argument Validation Error"
    values["id"] = str(uuid.uuid4())
    await call(world, queries.CREATE_COMMENT, input=values)
    assert await refusal(world, queries.CREATE_COMMENT, input=values) == "conflict on insert of Comment"
    assert len(world.linear.comments) == 1


async def test_a_reply_needs_the_issue_and_a_top_level_parent(world):
    root = await world.linear.comment(world.nora, "BG-42", "Root")
    reply = await world.linear.comment(world.nora, "BG-42", "Reply", parent=root)
    nested = {"issueId": world.issue.id, "parentId": reply.id, "body": "Hi"}
    assert await refusal(world, queries.CREATE_COMMENT, input=nested) == "incorrect parent"
    assert "Validation" in await refusal(world, queries.CREATE_COMMENT, input={"parentId": root.id, "body": "Hi"})


async def test_activity_content_is_checked(agent):
    await agent.linear.delegate(agent.nora, "BG-42")
    for values in (
        {"content": {"type": "prompt", "body": "x"}},
        {"content": {"type": "response", "text": "x"}},
        {"content": {"type": "action", "action": "Read"}},
        {"content": {"type": "response", "body": "x"}, "ephemeral": True},
    ):
        values["agentSessionId"] = agent.linear.sessions[0].id
        assert "Validation" in await refusal(agent, queries.CREATE_ACTIVITY, input=values)


async def test_queries_are_held_to_the_schema_the_page_size_and_the_cost(world):
    assert "nickname" in await refusal(world, "{ viewer { nickname } }")
    assert "Validation" in await refusal(world, "{ teams(first: 251) { nodes { id } } }")
    assert "complex" in await refusal(world, "{ teams(first: 250) { nodes { members { nodes { id } } } } }")


async def test_the_rate_limit_is_a_400(world):
    world.linear.requests_per_hour = 1
    assert (await call(world, queries.VIEWER))[0] == 200
    status, body = await call(world, queries.VIEWER)
    assert (status, body["errors"][0]["extensions"]["code"]) == (400, "RATELIMITED")


async def test_a_webhook_that_nobody_answers_is_retried_three_times(world):
    world.linear.webhook_url = f"{world.linear.url}/nothing-here"
    world.linear.webhooks.copies = 2
    await world.linear.comment(world.nora, "BG-42", "Hello?")
    assert world.linear.deliveries[0].statuses == [404] * 8
