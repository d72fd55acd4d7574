"""Debian's headless Chromium, on local files."""

from contextlib import contextmanager
from itertools import count

from playwright.sync_api import sync_playwright

from cartrs import export_html
from installed import require_program


class Tab:
    """One page of the browser, which keeps its errors and what it asked the web for."""

    def __init__(self, page, folder):
        self.page = page
        self.problems = []
        self._files = (folder / f"{number}.html" for number in count())
        page.set_default_timeout(20_000)
        page.on("pageerror", self.problems.append)
        page.on("console", self._note_message)
        page.on("request", self._note_request)

    def _note_message(self, message):
        if message.type == "error":  # such as a breach of the page's policy
            self.problems.append(message)

    def _note_request(self, request):
        if not request.is_navigation_request():
            self.problems.append(request)

    def open(self, model, **options):
        return self.open_source(export_html(model, **options))

    def open_source(self, source):
        file = next(self._files)
        file.write_text(source, encoding="ascii")
        self.page.goto(file.as_uri())
        return self.settled()

    def settled(self):
        """Wait for what is drawn on the next frame."""
        self.page.evaluate(
            "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        )
        assert not self.problems, self.problems
        return self.page

    def press(self, *keys):
        for key in keys:
            self.page.press("#tree", key)
        return self.selected()

    def selected(self):
        active = self.page.get_attribute("#tree", "aria-activedescendant")
        return int(active.removeprefix("node-"))

    def cards(self):
        ids = self.page.eval_on_selector_all(".card", "all => all.map(c => c.id)")
        return [int(name.removeprefix("node-")) for name in ids]

    def box(self, node):
        return self.settled().locator(f"#node-{node}").bounding_box()

    def is_in_view(self, node):
        card, stage = self.box(node), self.page.locator("#stage").bounding_box()
        return all(
            0 <= card[start] - stage[start] <= stage[size] - card[size]
            for start, size in [("x", "width"), ("y", "height")]
        )

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()


@contextmanager
def chromium_tab(folder):
    program = require_program("chromium", install="apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        size = {"width": 1400, "height": 900}
        tab = Tab(browser.new_page(viewport=size, offline=True), folder)
        yield tab
        browser.close()
    assert not tab.problems, tab.problems
