"""The report, in a real browser. Every page must load with no console message and no request."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.analysis.traces import EXPECTED, LOOKUP, MISSING_TITLE, NAME_AS_ID, episode, refused, tasks

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "</script><!--<script><img src=x onerror=window.broken=1><b id=injected>\"'&amp;{{ 7*7 }}\\"
ROWS = ".episode:visible"


@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if executable is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@contextmanager
def opened(browser, path, width=1280):
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
    page.set_default_timeout(10_000)
    trouble = []
    page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
    page.goto(path.as_uri())
    if page.locator("#data").count():
        page.locator("body[data-ready]").wait_for()
    yield page
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def report(scripted, tmp_path_factory):
    return scripted.report(tmp_path_factory.mktemp("report") / "report.html", max_episodes=60)


def bar(page, **fields):
    """The dashboard's bars whose description holds each of `fields`."""
    holds = "".join(f'[aria-label*="{name}: {value}"]' for name, value in fields.items())
    return page.locator(f"#dashboard [aria-roledescription=bar]{holds}")


def category_bar(page, category):
    return bar(page, category=category).and_(page.locator('[aria-label*="the agent\'s"]'))


def test_the_same_database_gives_the_same_bytes(scripted, report, cli, tmp_path):
    assert cli("report", "--db", scripted.path, "--max-episodes", 60).returncode == 0
    assert (tmp_path / "report.html").read_bytes() == report.read_bytes()
    assert str(scripted.path.parent) not in report.read_text(encoding="utf-8")


def test_the_page_has_findings_fixes_and_says_what_it_is(browser, report, scripted):
    failed = scripted.sql("SELECT count(*) FROM episodes WHERE NOT success").item()
    with opened(browser, report) as page:
        expect(page.locator(".banner")).to_contain_text("demonstrations, not findings")
        expect(page.locator(".findings strong")).to_have_text([one.headline for one in scripted.findings()])
        expect(page.locator(".fixes > li").first).to_contain_text(scripted.fix_first()["remedy"][0])
        expect(page.locator("#cap")).to_contain_text(f"of the {failed} failed episodes")
        expect(page.locator("#charts svg")).to_have_count(10)
        page.click("#show-all")
        expect(page.locator(ROWS)).to_have_count(60)


def test_a_choice_filters_the_dashboard_and_the_list(browser, report, scripted):
    def count(**filters):
        found = scripted.where(**filters).failure_distribution(()).filter(category="resolution")
        return f"failures: {found['failures'].item()};"

    def shows(text):
        expect(category_bar(page, "resolution").and_(page.locator(f'[aria-label*="{text}"]'))).to_have_count(
            1
        )

    with opened(browser, report) as page:
        shows(count())
        bar(page, model="scripted-hasty", category="resolution").click()
        expect(page.locator("#pick-model")).to_have_value("scripted-hasty")
        shows(count(model="scripted-hasty"))
        page.select_option("#pick-level", "indirect")
        shows(count(model="scripted-hasty", ambiguity="indirect"))
        rows = page.locator(f"{ROWS} summary").all_inner_texts()
        assert rows and all("scripted-hasty" in row and "indirect" in row for row in rows)

        category_bar(page, "resolution").click()
        expect(page.locator("#pick-category")).to_have_value("resolution")
        expect(bar(page, model="scripted-hasty")).to_have_count(1)
        narrowed = scripted.where(model="scripted-hasty", ambiguity="indirect")
        rate = narrowed.failure_distribution().filter(category="resolution")["failure_rate"].item()
        expect(bar(page, model="scripted-hasty", **{"failure rate": f"{rate:.1%}"})).to_have_count(1)
        expect(page.locator("#dashboard")).to_contain_text(
            f"{narrowed.success()['success_rate'].item():.0%} (n = 20)"
        )

        page.click("#clear")
        shows(count())
        expect(page.locator("#matches")).to_have_text("60 of 60")


def test_the_timeline_marks_the_field_and_links_the_evidence(browser, store, tmp_path):
    db = store(
        [
            episode(False, LOOKUP, NAME_AS_ID, episode_id="first"),
            episode(False, MISSING_TITLE, episode_id="second"),
        ]
    )
    with opened(browser, db.report(tmp_path / "report.html")) as page:
        page.fill("#search", "REQUIRED title")
        expect(page.locator(ROWS)).to_have_count(1)
        page.locator(f"{ROWS} summary").click()
        expect(page.locator("mark:visible")).to_have_text("title: (not sent)")

        page.get_by_role("link", name="first, step 1").click()
        expect(page.locator(".linked mark")).to_have_text('project_id: "Platform Engineering"')
        page.locator(".linked .finding").get_by_role("link", name="step 0").click()
        expect(page.locator(".linked .tool")).to_have_text("list_projects")


def test_a_long_episode_keeps_its_failure_and_what_that_cites(browser, store, tmp_path):
    filler = [{"tool_name": "get_time", "arguments": {"n": n}, "result": "x" * 5000} for n in range(100)]
    db = store([episode(False, *filler, LOOKUP, NAME_AS_ID)])
    with opened(browser, db.report(tmp_path / "report.html")) as page:
        page.click("summary")
        expect(page.locator(".gap")).to_have_text("42 steps left out")
        expect(page.locator(".finding").get_by_role("link", name="step 100")).to_be_visible()


def test_trace_text_stays_text(browser, store, tmp_path):
    step = refused(f"Not Found: {MARKUP}", 404, tool=f"tool{MARKUP}", **{f"{MARKUP}_id": MARKUP}) | {
        "user": MARKUP
    }
    texts = dict.fromkeys(("episode_id", "env", "task_id", "run", "prompt", "answer"), MARKUP)
    episodes = [
        episode(
            False,
            step,
            model=model,
            ambiguity=level,
            expected=EXPECTED,
            settings={"feedback": MARKUP},
            **texts,
        )
        for model in (MARKUP, "__proto__", "constructor", None)
        for level in ("explicit", "explicit", "indirect")
    ]
    with opened(browser, store(episodes).report(tmp_path / "report.html", title=MARKUP)) as page:
        assert page.title() == MARKUP
        page.select_option("#pick-model", MARKUP)
        expect(page.locator(ROWS)).to_have_count(3)
        page.locator(f"{ROWS} summary").first.click()
        expect(page.locator(".tool")).to_have_text(f"tool{MARKUP}")
        expect(page.locator(".result")).to_contain_text("</script><!--<script><img src=x")
        bar(page, model="</script>").hover()
        expect(page.locator("#vg-tooltip-element")).to_contain_text(MARKUP)
        assert page.locator("img, #injected").count() == 0
        assert page.evaluate("window.broken") is None


def test_a_phone_needs_no_sideways_scrolling(browser, report):
    with opened(browser, report, width=390) as page:
        page.locator("summary").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.select_option("#pick-category", "schema")
        expect(bar(page, category="format", model="scripted-hasty")).to_have_count(0)


def test_a_report_with_no_failures_or_no_episodes(browser, store, tmp_path):
    db = store(tasks("++ ++", run="a") + tasks("+", model="other", run="b"))
    with opened(browser, db.report(tmp_path / "flawless.html")) as page:
        expect(page.locator("#fixes")).to_contain_text("nothing to fix")
        expect(page.locator("#cap")).to_contain_text("No episode failed")
    with opened(browser, db.where(model="other", run="a").report(tmp_path / "empty.html")) as page:
        expect(page.locator("main")).to_contain_text("There are no episodes")
