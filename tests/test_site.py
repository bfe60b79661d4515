"""The site, as a lecturer builds it and a student reads it from a folder. It needs the extra `site`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

import pytest

pytest.importorskip("sphinx", reason="needs Sphinx")
BeautifulSoup = pytest.importorskip("bs4").BeautifulSoup  # comes with the theme

ROOT = Path(__file__).parents[1]
COMMAND = "sphinx-build -M html . site -c docs -W"
CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SECRET = "unpublishable"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built in a copy of the repository, where a page links to an assignment's solutions."""
    copy = tmp_path_factory.mktemp("repository")
    ignore = shutil.ignore_patterns(".*", "__pycache__", "data", "site")
    shutil.copytree(ROOT, copy, ignore=ignore, dirs_exist_ok=True)
    (copy / "assignments").mkdir(exist_ok=True)
    with (copy / "docs/teaching.md").open("a", encoding="utf-8") as page:
        for name in ("answers.md", "answers.py"):
            (copy / "assignments" / name).write_text(f"# {SECRET}", "utf-8")
            page.write(f"\n[A file](../assignments/{name}) in [a folder](../assignments/).\n")
    subprocess.run([sys.executable, "-m", "sphinx", *COMMAND.split()[1:]], cwd=copy, check=True)
    return copy / "site/html"


@pytest.fixture(scope="module")
def pages(site):
    return {
        path.as_uri(): BeautifulSoup(path.read_text("utf-8"), "html.parser")
        for path in site.rglob("*.html")
    }


@pytest.fixture(scope="module")
def phone():
    """A narrow window with no network. No script may fail in it, and no request."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
        failures = []
        page.on("pageerror", lambda error: failures.append(error.message))
        page.on("request", lambda it: it.url.startswith("http") and failures.append(it.url))
        yield page
    assert not failures


def test_every_notebook_and_page_is_in_the_menu_and_no_assignment_is_published(site, pages):
    home = (site / "docs/index.html").as_uri()
    menu = {urljoin(home, link["href"]) for link in pages[home].select(".sidebar-tree a")}
    sources = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    expected = {(site / each.relative_to(ROOT)).with_suffix(".html").as_uri() for each in sources}
    assert expected - menu == {home}
    files = [path for path in site.rglob("*") if path.is_file()]
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]


def test_every_link_reaches_its_file_and_anchor(site, pages):
    files = {unquote(path.as_uri()) for path in site.rglob("*") if path.is_file()}
    anchors = {url: {tag["id"] for tag in page.find_all(id=True)} for url, page in pages.items()}
    for url, page in pages.items():
        for link in {tag["href"] for tag in page.find_all(href=True)}:
            target, anchor = urldefrag(urljoin(url, link))
            if target.startswith("file:"):
                assert unquote(target.partition("?")[0]) in files, f"{url} links to {link}"
                assert not anchor or unquote(anchor) in anchors[target], f"{url} links to {link}"


def test_nothing_is_loaded_from_the_network(site, pages):
    for url, page in pages.items():
        loaded = [tag.get("src") or tag["href"] for tag in page.select("[src], link[href]")]
        assert not [each for each in loaded if re.match(r"(\w+:)?//", each)], url
    for style in site.rglob("*.css"):
        assert not re.search(r"""(url\(|@import )["']?(\w+:)?//""", style.read_text("utf-8"))


def test_a_name_in_the_api_tables_leads_to_its_docstring(site, pages):
    page = pages[(site / "docs/api.html").as_uri()]
    for name, words in (
        ("layers.mmd", "exp(-|x - y|² / (width × scale))"),
        ("MMD", ">>> "),
        ("rul.monitor.Monitor", "update("),
        ("MAIN_METHODS", "'tr-cnn'"),
        ("plots.plot_*", ">>> "),
    ):
        link = next(each for each in page.select("td a") if each.text == name)
        assert words in page.find(id=link["href"][1:]).parent.text, name


def test_a_notebook_shows_its_figures_and_formulas(site, phone):
    phone.goto((site / "index.html").as_uri())
    phone.locator("article a[href*='notebooks/03_']").click()
    phone.wait_for_url("**/notebooks/03_*")
    sizes = "images => images.map(image => [image.naturalWidth, image.clientWidth])"
    figures = phone.locator(".cell_output img").evaluate_all(sizes)
    assert figures
    assert all(natural > 0 and 0 < shown <= 360 for natural, shown in figures)

    phone.goto(next(site.glob("notebooks/01_*")).as_uri())
    above, below = (each.bounding_box() for each in phone.locator("mfrac > *").all()[:2])
    assert above["y"] + above["height"] <= below["y"]
    assert r"\frac" not in phone.locator("article").inner_text()


def test_no_page_scrolls_sideways(site, pages, phone):
    for url in pages.keys() - {(site / "index.html").as_uri()}:  # that one only redirects
        phone.goto(url)
        assert phone.evaluate("document.documentElement.scrollWidth") <= 360, url


@pytest.mark.parametrize(
    ("words", "found"), [("leakage", "notebooks/08_"), ("train_tr_cnn", "#bearing_tf.rul.train_tr")]
)
def test_a_search_finds(site, phone, words, found):
    phone.goto((site / "docs/index.html").as_uri())
    phone.locator("label.nav-overlay-icon").click()
    phone.locator("input.sidebar-search").fill(words)
    phone.keyboard.press("Enter")
    phone.locator(f"#search-results a[href*='{found}']").first.wait_for(timeout=10_000)
