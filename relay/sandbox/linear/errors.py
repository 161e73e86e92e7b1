"""Linear's errors, in its own shape."""

from graphql import GraphQLError


def linear_error(message: str, kind: str, code: str, status: int, presentable: str) -> GraphQLError:
    extensions = {"type": kind, "code": code, "statusCode": status, "userError": True}
    return GraphQLError(message, extensions=extensions | {"userPresentableMessage": presentable})


def input_error(message: str, presentable: str) -> GraphQLError:
    return linear_error(message, "invalid input", "INPUT_ERROR", 400, presentable)


def not_found(kind: str) -> GraphQLError:
    return input_error(f"Entity not found: {kind}", f"Could not find referenced {kind}.")


def conflict(kind: str, entity_id: str) -> GraphQLError:
    return input_error(f"conflict on insert of {kind}", f"Entity {kind} with id {entity_id} already exists.")


def invalid(presentable: str) -> GraphQLError:
    return linear_error("Argument Validation Error", "invalid input", "INVALID_INPUT", 400, presentable)


def unauthenticated() -> GraphQLError:
    message = "Authentication required, not authenticated"
    return linear_error(message, "authentication error", "AUTHENTICATION_ERROR", 401, "You need to authenticate.")


def rate_limited() -> GraphQLError:
    return linear_error("Rate limit exceeded", "ratelimited", "RATELIMITED", 429, "Too many requests.")
