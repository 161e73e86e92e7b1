"""The board's pages. Each gathers a bounded amount of data for its template."""

from relay.web.board import Board
from relay.web.views.front import front, owed
from relay.web.views.incident import incident
from relay.web.views.pages import page, page_list, picture
from relay.web.views.person import person
from relay.web.views.reports import reports, reports_csv
from relay.web.views.spend import spend
from relay.web.views.timeline import timeline, turn


def add_views(board: Board) -> None:
    board.add("/", front, "Overview")
    board.add("/reports", reports, "Reports")
    board.add_download("/reports.csv", reports_csv)
    board.add("/timeline", timeline, "Timeline")
    board.add("/pages", page_list, "Pages")
    board.add("/graph", picture, "Graph")
    board.add("/spend", spend, "Spend")
    board.add("/owed", owed)
    board.add("/incidents/{name}", incident)
    board.add("/pages/{name}", page)
    board.add("/people/{name}", person)
    board.add("/turns/{id}", turn)
