"""Every GraphQL document that Relay sends. A query costs its fields times its page sizes, so they stay small."""

_PLACEHOLDER = "isArtificialAgentSessionRoot"
_MORE = "pageInfo { hasNextPage endCursor }"
_USER = "id name displayName email title url guest app timezone"
_SUMMARY = """
    id identifier title url priority dueDate state { name type } assignee { id name email }
    labels(first: 25) { nodes { id name } }
"""
_ISSUE = f"{_SUMMARY} description createdAt team {{ id key }} creator {{ id name }}"
_ISSUE_KEYS = "id identifier previousIdentifiers url"
_THREAD = """
    id externalUser { id } externalThread { type } syncedWith { id } agentSession { id appUser { id } }
"""
_COMMENT = f"""
    id body url createdAt parentId user {{ id name }} externalUser {{ id name }} botActor {{ name }} {_PLACEHOLDER}
"""
_CHANGE = """
    createdAt updatedAt actor { id } botActor { name } fromStateId toStateId fromPriority toPriority fromTitle toTitle
    fromAssigneeId toAssigneeId fromDelegate { id } toDelegate { id } fromTeamId toTeamId
    addedLabelIds removedLabelIds updatedDescription fromDueDate toDueDate
"""

VIEWER = f"query Viewer {{ viewer {{ {_USER} supportsAgentSessions }} }}"
USER = f"query User($id: String!) {{ user(id: $id) {{ {_USER} }} }}"
USERS = f"query Users($filter: UserFilter!) {{ users(first: 25, filter: $filter) {{ nodes {{ {_USER} }} }} }}"
EVERYONE = f"query Everyone($after: String) {{ users(first: 250, after: $after) {{ nodes {{ {_USER} }} {_MORE} }} }}"

TEAMS = f"""query Teams($after: String) {{
    teams(first: 100, after: $after) {{ nodes {{ id key name visibility }} {_MORE} }}
}}"""
MEMBERS = f"""query Members($id: String!, $after: String) {{
    team(id: $id) {{ members(first: 250, after: $after) {{ nodes {{ id email guest }} {_MORE} }} }}
}}"""
STATES = "query States($id: String!) { team(id: $id) { states(first: 100) { nodes { id name type position } } } }"
STATE = "query State($id: String!) { workflowState(id: $id) { name } }"
LABEL = "query Label($id: String!) { issueLabel(id: $id) { name } }"
LABELS = f"""query Labels($team: ID!, $after: String) {{
    issueLabels(first: 250, after: $after, filter: {{or: [{{team: {{id: {{eq: $team}}}}}}, {{team: {{null: true}}}}]}})
    {{ nodes {{ id name isGroup }} {_MORE} }}
}}"""

ISSUE = f"query Issue($id: String!) {{ issue(id: $id) {{ {_ISSUE} }} }}"
ISSUE_ACCESS = f"""query IssueAccess($id: String!) {{ issue(id: $id) {{
    {_ISSUE_KEYS} title description assignee {{ id }} delegate {{ id }}
    team {{ id visibility }} sharedAccess {{ sharedWithUsers {{ id email guest }} }}
}} }}"""
ISSUE_COMMENTS = f"""query IssueComments($id: String!, $first: Int!, $after: String) {{ issue(id: $id) {{
    comments(first: $first, after: $after, orderBy: createdAt) {{ nodes {{ {_COMMENT} }} {_MORE} }}
}} }}"""
HISTORY = f"""query History($id: String!, $after: String) {{ issue(id: $id) {{ history(first: 50, after: $after) {{
    nodes {{
        createdAt actor {{ id name app }} botActor {{ name }} toStateId fromPriority toPriority
        fromAssigneeId toAssigneeId addedLabels {{ name }} removedLabels {{ name }}
        fromTitle toTitle updatedDescription fromDueDate toDueDate
    }} {_MORE}
}} }} }}"""
CHANGES = f"""query Changes($id: String!, $after: String) {{ issue(id: $id) {{
    history(first: 50, after: $after) {{ nodes {{ {_CHANGE} }} {_MORE} }}
}} }}"""
LATEST_HISTORIES = f"""query LatestHistories($ids: [ID!], $first: Int!) {{
    issues(first: $first, filter: {{id: {{in: $ids}}}}) {{
        nodes {{ id history(first: 20, orderBy: updatedAt) {{ nodes {{ {_CHANGE} }} {_MORE} }} }}
    }}
}}"""
SEARCH = f"""query Search($term: String!, $first: Int!) {{
    searchIssues(term: $term, first: $first, includeComments: true) {{ nodes {{ {_SUMMARY} }} }}
}}"""
ISSUES = f"""query Issues($filter: IssueFilter!, $after: String) {{ issues(first: 50, after: $after, filter: $filter) {{
    nodes {{
        {_ISSUE_KEYS} title description createdAt creator {{ id }} externalUserCreator {{ id }}
        assignee {{ id }} delegate {{ id }}
    }} {_MORE}
}} }}"""

COMMENT = "query Comment($id: String!) { comment(id: $id) { id url } }"
THREAD = f"""query Thread($id: String!) {{
    comment(id: $id) {{ body editedAt {_PLACEHOLDER} {_THREAD} parent {{ {_THREAD} }} }}
}}"""
COMMENTS_SINCE = f"""query CommentsSince($since: DateTimeOrDuration!, $after: String) {{
    comments(first: 100, after: $after, filter: {{createdAt: {{gte: $since}}}}) {{
        nodes {{ {_COMMENT} issue {{ {_ISSUE_KEYS} }} parent {{ user {{ id }} agentSession {{ appUser {{ id }} }} }} }}
        {_MORE}
    }}
}}"""

SESSIONS = f"""query Sessions($after: String) {{ agentSessions(first: 25, after: $after, orderBy: createdAt) {{
    nodes {{
        id createdAt appUser {{ id }} creator {{ id }} issue {{ {_ISSUE_KEYS} title }}
        comment {{ id body {_PLACEHOLDER} }} sourceComment {{ id }}
    }} {_MORE}
}} }}"""
ACTIVITY = "query Activity($id: String!) { agentActivity(id: $id) { id } }"
SIGNALS = """query Signals($comment: ID!) {
    agentActivities(first: 5, filter: {sourceComment: {id: {eq: $comment}}}) { nodes { signal } }
}"""

CREATE_COMMENT = """mutation CreateComment($input: CommentCreateInput!) {
    commentCreate(input: $input) { success comment { id url } }
}"""
UPDATE_COMMENT = """mutation UpdateComment($id: String!, $input: CommentUpdateInput!) {
    commentUpdate(id: $id, input: $input) { success }
}"""
CREATE_ACTIVITY = """mutation CreateActivity($input: AgentActivityCreateInput!) {
    agentActivityCreate(input: $input) { success agentActivity { id } }
}"""
CREATE_REACTION = "mutation CreateReaction($input: ReactionCreateInput!) { reactionCreate(input: $input) { success } }"
CREATE_ISSUE = f"""mutation CreateIssue($input: IssueCreateInput!) {{
    issueCreate(input: $input) {{ success issue {{ {_SUMMARY} }} }}
}}"""
UPDATE_ISSUE = f"""mutation UpdateIssue($id: String!, $input: IssueUpdateInput!) {{
    issueUpdate(id: $id, input: $input) {{ success issue {{ {_SUMMARY} }} }}
}}"""
