"""Walks through the wizard on the sample shop, and saves the pictures of its pages in docs/."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Locator, Page, ViewportSize, expect, sync_playwright

from devtools import shop
from devtools.console import Console, connection_form
from devtools.servers import BINLOG, Server, unused_port

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PATIENCE_MS = 120_000
WINDOW = ViewportSize(width=1200, height=820)
# A whole section fits above the buttons.
TALL = ViewportSize(width=1200, height=1400)
SCRIPT = """e_if(op_eq(__TB__, 'customers'), e_compose(
  e_drop(op_eq(`city`, 'Lagos')),
  e_set(`city`, str_upper(`city`), `domain`, substring_after(`email`, '@'))
))"""
# The page would show in a dialog's rounded corners.
PLAIN_BACKDROP = "dialog:not(.object-menu)::backdrop { background: var(--page) !important }"

Shoot = Callable[[str, Page | Locator], None]


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def choose(page: Page, name: str, item: str) -> Locator:
    press(page, f"Edit {name}")
    page.get_by_role("menuitem", name=item).click()
    return page.get_by_role("dialog")


def choose_servers(page: Page, task: str) -> None:
    page.get_by_label("Task name").fill(task)
    for side, name in (("Source", "shop"), ("Destination", "reporting")):
        page.get_by_role("region", name=side, exact=True).get_by_label("Saved connection").select_option(label=name)
    expect(page.get_by_text("Draft saved")).to_be_visible()


def connections(page: Page, shoot: Shoot) -> None:
    page.goto("/")
    press(page, "New task")
    choose_servers(page, "Shop to reporting")
    shoot("connections", page)
    press(page, "Test connectivity and proceed")
    page.set_viewport_size(TALL)


def objects(page: Page, shoot: Shoot) -> None:
    page.get_by_role("checkbox", name=shop.DATABASE).check()
    press(page, "Remove carts")
    choose(page, shop.DATABASE, "Rename…").get_by_label("Name at the destination").fill("reporting")
    press(page, "Save")

    dialog = choose(page, "page_views", "Filter rows…")
    dialog.get_by_label("WHERE condition").fill("customer_id > 100 AND viewed_at > NOW()")
    press(page, "Try it")
    expect(dialog.get_by_role("alert")).to_be_visible()
    shoot("filter", dialog)
    dialog.get_by_label("WHERE condition").fill("customer_id > 100")
    press(page, "Check and save")

    choose(page, "products", "Choose columns…").get_by_role("checkbox", name="attributes").uncheck()
    dialog.get_by_label("New name of name").fill("title")
    shoot("columns", dialog)
    press(page, "Save")

    press(page, "Batch edit")
    dialog.get_by_label("Prefix").fill("ods_")
    dialog.get_by_role("checkbox", name="page_views").uncheck()
    shoot("batch", dialog)
    press(page, "Apply")

    page.get_by_role("group", name="Available").get_by_text("orders", exact=True).click(button="right")
    shoot("objects", page.get_by_role("region", name="Databases and tables"))
    page.keyboard.press("Escape")
    press(page, "Next: Advanced settings")


def settings(page: Page, shoot: Shoot) -> None:
    throttles = page.get_by_role("region", name="Throttles")
    throttles.get_by_label("Rows per second").first.fill("20000")
    throttles.get_by_label("Source sessions").fill("2")
    throttles.get_by_label("Copy only at certain hours").check()
    shoot("throttles", throttles)
    throttles.get_by_label("Copy only at certain hours").uncheck()

    page.get_by_label("Script", exact=True).fill(SCRIPT)
    press(page, "Preview")
    expect(page.get_by_role("group", name="Before and after")).to_be_visible()
    shoot("etl", page.get_by_role("region", name="ETL"))
    press(page, "Next: Precheck")


def await_precheck(page: Page) -> None:
    expect(page.get_by_role("button", name="Precheck again")).to_be_enabled()
    page.wait_for_timeout(1000)


def ignore_alerts(page: Page) -> None:
    while count := (alerts := page.get_by_role("button", name="Ignore", exact=True)).count():
        alerts.first.click()
        press(page, "Accept the risk and ignore")
        expect(alerts).to_have_count(count - 1)
    press(page, "Next: Review")


def review(page: Page, shoot: Shoot) -> None:
    page.set_viewport_size(WINDOW)
    expect(page.get_by_text("Mend or ignore")).to_be_visible()
    await_precheck(page)
    shoot("precheck", page)
    ignore_alerts(page)

    page.get_by_role("radio", name="Medium").check()
    page.get_by_label("Resource group").fill("Reporting")
    page.get_by_label("Tags", exact=True).press_sequentially("eu,nightly,")
    page.get_by_role("region", name="Instance class").evaluate("section => section.scrollIntoView()")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    shoot("review", page)
    press(page, "Start task")


def started(page: Page, shoot: Shoot) -> None:
    page.get_by_role("link", name="Edit objects").click()
    page.get_by_role("checkbox", name="carts").check()
    press(page, "Remove page_views")
    press(page, "Review the change")
    shoot("change", page.get_by_role("dialog"))


def new_task(page: Page, kind: str) -> None:
    page.goto("/")
    press(page, "New task")
    page.get_by_role("group", name="Kind of task").get_by_role("button", name=kind).click()


def scheduled(page: Page, shoot: Shoot) -> None:
    new_task(page, "Scheduled migration")
    expect(page.get_by_label("Task name")).to_have_value(re.compile("^migration-"))
    choose_servers(page, "Nightly copy of the shop")
    press(page, "Test connectivity and proceed")
    page.get_by_role("checkbox", name=shop.DATABASE).check()
    press(page, "Next: Schedule")
    page.get_by_label("Repeat").select_option(label="Weekly")
    press(page, "Thu")
    page.get_by_label("Time zone").fill("Asia/Shanghai")
    page.get_by_label("Keep only the last").fill("7")
    expect(page.get_by_role("group", name="Next five runs")).to_contain_text("+08:00")
    shoot("schedule", page.get_by_role("main"))
    press(page, "Next: Advanced settings")
    press(page, "Next: Precheck")
    await_precheck(page)
    ignore_alerts(page)
    press(page, "Start the schedule")
    for count in (1, 2):
        press(page, "Run now")
        expect(page.get_by_role("region", name="History").get_by_text("Succeeded")).to_have_count(count)
    shoot("runs", page.get_by_role("main"))


def job(page: Page, shoot: Shoot) -> None:
    new_task(page, "Batch job")
    for title, name, table in (("Reader", "shop", "Table or view"), ("Writer", "reporting", "Table")):
        end = page.get_by_role("region", name=title, exact=True)
        end.get_by_label("Datasource").select_option(label=name)
        end.get_by_label(table, exact=True).fill(f"{name}.orders")
    page.get_by_label("Where").fill("id > 100 limit 5")
    page.set_viewport_size(TALL)
    press(page, "JSON")
    expect(page.get_by_text("not a LIMIT")).to_be_visible()
    shoot("job", page.get_by_role("main"))


def tracking(page: Page, shoot: Shoot, source: Server) -> None:
    new_task(page, "Change tracking")
    expect(page.get_by_label("Task name")).to_have_value(re.compile("^tracking-"))
    page.get_by_label("Task name").fill("Shop to the search index")
    page.get_by_label("Saved connection").select_option(label="shop")
    press(page, "Test connectivity and proceed")
    page.get_by_role("checkbox", name=shop.DATABASE).check()
    press(page, "Next: Subscription")
    page.get_by_label("Topic").fill("shop")
    page.get_by_label("Listen on").fill(f"127.0.0.1:{unused_port()}")
    press(page, "Next: Advanced settings")
    press(page, "Next: Precheck")
    await_precheck(page)
    ignore_alerts(page)
    press(page, "Start task")
    press(page, "New group")
    for label, text in (("Group id", "search"), ("User", "indexer"), ("Password", "for the picture")):
        page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    press(page, "Add group")
    expect(page.get_by_role("group", name="Oldest record")).to_contain_text("Offset")
    source.execute("UPDATE customers SET city = 'Lisbon' WHERE id < 3", database=shop.DATABASE)
    press(page, "Reset position")
    page.get_by_role("dialog").get_by_role("button", name="Reset position").click()
    expect(page.get_by_role("region", name="Latest records")).to_contain_text("COMMIT")
    page.set_viewport_size(WINDOW)
    shoot("tracking", page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", type=Path, default=IMAGES, help="the folder for the pictures (default: docs/images)")
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    options = parser.parse_args()

    def shoot(name: str, subject: Page | Locator) -> None:
        subject.screenshot(path=options.to / f"wizard-{name}.png", animations="disabled", style=PLAIN_BACKDROP)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-pictures-")))
        source = stack.enter_context(Server("mariadb", folder / "source", BINLOG))
        destination = stack.enter_context(Server("mariadb", folder / "destination"))
        shop.create(source)
        # Not every machine has a font for Chinese.
        source.execute("UPDATE customers SET city = 'Hangzhou' WHERE city = '杭州'", database=shop.DATABASE)
        console = stack.enter_context(Console(folder / "console", unused_port()))
        for name, server in (("shop", source), ("reporting", destination)):
            console.call("save_connection", name=name, form=connection_form(server))
        chromium = stack.enter_context(sync_playwright()).chromium
        program = os.environ.get("CHROMIUM") or shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = chromium.launch(executable_path=program)
        page = browser.new_page(
            base_url=console.url, viewport=WINDOW, color_scheme=options.theme, reduced_motion="reduce"
        )
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        for step in (connections, objects, settings, review, started, scheduled, job):
            step(page, shoot)
        tracking(page, shoot, source)


if __name__ == "__main__":
    main()
