"""The page in a browser, used with a mouse, keys and fingers."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from browser import chromium, find_chromium, settle
from geneloom.kernels import Hardware
from geneloom.report.page import write_report
from made_up_run import add_treatments, change, make_run, write_rows

Image = pytest.importorskip("PIL.Image")
pytest.importorskip("playwright")
pytestmark = [
    pytest.mark.skipif(
        not find_chromium(),
        reason="Chromium is not installed",
    ),
    pytest.mark.xdist_group("browser"),
]

MARKUP = "</script><img src=x onerror=alert(1)><!--$name\x01"
SAMPLES = ["007", MARKUP, "=1+1", "#é 1", *(f"S{n}" for n in range(26))]
LINEAGE = "k__Bacteria|p__Firmicutes|c__Clostridia|o__Clostridiales|g__Blautia|s__Blautia_sp{}"
FEATURES = [MARKUP, *(f"gene_{n}" for n in range(79)), *map(LINEAGE.format, range(40))]
DESK = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, host = tmp_path_factory.mktemp("run"), Hardware("cpu").host
    write_report(folder, host, **make_run(folder, host, SAMPLES, FEATURES, 90))
    return folder


@pytest.fixture(scope="module")
def tabs():
    with chromium() as browser:
        yield {"desk": browser.new_page(**DESK), "phone": browser.new_page(**PHONE)}


@pytest.fixture
def visit(tabs):
    """Whatever a test does, the page may raise no error and ask for nothing but itself."""
    faults, requests = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: requests.append(request.url),
    }

    def visit(folder, tab="desk"):
        tabs[tab].goto((folder / "report.html").as_uri())
        settle(tabs[tab])
        return tabs[tab]

    pairs = [(tab, *pair) for tab in tabs.values() for pair in listeners.items()]
    for tab, event, listener in pairs:
        tab.on(event, listener)
    yield visit
    for tab, event, listener in pairs:
        tab.remove_listener(event, listener)
    assert faults == []
    assert [url for url in requests if not url.endswith("/report.html")] == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def rows_of(path):
    return [line.split("\t") for line in path.read_text().split("\n")[:-1]]


def box_of(page, selector):
    page.locator(selector).first.evaluate("node => node.scrollIntoView({block: 'center'})")
    settle(page)
    return page.locator(selector).first.bounding_box()


def boxes_of(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.map(x => x.getBoundingClientRect().toJSON())"
    )


def overlap(a, b):
    """By more than the blank above and below a line of text."""
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0 and abs(a["top"] - b["top"]) < 11


def on_canvas(page, *nodes):
    """The middle of these nodes, in the window."""
    box = box_of(page, "#network-canvas")
    places = page.evaluate("nodes => nodes.map(n => [network.x[n], network.y[n]])", nodes)
    return (np.mean(places, axis=0) + np.array([box["x"], box["y"]])).tolist()


def search(page, text):
    page.click("#node-search")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def saved(page, figure, kind):
    with page.expect_download() as download:
        page.click(f"{figure} > .save button:text('{kind}')")
    return download.value.path()


def test_every_part_is_drawn_and_names_stay_text(visit, run):
    page = visit(run)
    assert texts(page, "nav a") == [
        "Network",
        "Abundance",
        "One sample",
        "Reads",
        "Catalogue",
        "Time",
        "Methods",
    ]
    assert MARKUP in texts(page, ".notices li")[0] and texts(page, "img") == []
    assert len(texts(page, "#ordination circle")) == 29
    assert texts(page, "#ordination .legend text") == ["site", "gut (10)", "mouth (10)", "skin (9)"]
    assert len(texts(page, ".plot > svg")) == 10
    assert "Hubs seldom recur" in texts(page, "#node-panel p")[0]
    rows = [text for text in texts(page, "#heat-map text.row") if "gene" not in text]
    assert len(rows) > 5 and all(text.startswith(("Blautia sp", "</")) for text in rows)


def test_a_typed_search_leads_to_a_node_and_its_neighbours(visit, run):
    page = visit(run)
    page.select_option("#edge-set", index=1)
    search(page, "GENE_1")
    assert page.input_value("#node-search") == "GENE_1"
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "edge-set"
    edges = [row[:2] for row in rows_of(run / "network/network.tsv")]
    neighbours = {end for edge in edges if "gene_1" in edge for end in edge} - {"gene_1"}
    assert texts(page, "#node-panel h4")[0] == "Genus2 (gene_1)"
    listed = texts(page, "#node-panel .entry button:first-child")
    assert {text.partition(" (")[2][:-1] for text in listed} == neighbours


def test_a_search_shows_what_is_out_of_view_and_explains_what_is_not_drawn(visit, run):
    page = visit(run)
    names, layouts = page.evaluate("[data.graph.names, [data.graph.confident, data.graph.every]]")
    confident, joined = (len(layout["x"]) for layout in layouts)
    assert confident < joined < len(names)
    page.focus("#network-canvas")
    for _ in range(20):
        page.keyboard.press("ArrowLeft")
    assert page.evaluate("network.inView(network.nodes)") == []
    search(page, names[1])
    assert 1 in page.evaluate("network.inView(network.nodes)")
    for name, why in ((names[-1], "it has no edge"), (names[joined - 1], "passes the filters")):
        search(page, name)
        page.keyboard.press("Enter")
        assert why in page.text_content("#node-panel")
    page.click("text=Show all edges")
    assert "Neighbours" in texts(page, "#node-panel h4")
    search(page, "gene_78")
    assert texts(page, "#node-panel :is(dt, dd)") == ["gene_78", "never seen"]


def test_confident_edges_come_first_and_p_filters_them(visit, run):
    page, edges = visit(run), rows_of(run / "network/network.tsv")[1:]
    assert page.evaluate("network.edges.length") == sum(row[7] == "yes" for row in edges) < 90
    assert "nodes by phylum" in page.text_content("#network-legend")
    page.select_option("#edge-set", "all (90)")
    page.select_option("#most-p", "1e-6")
    assert page.evaluate("network.edges.length") == sum(float(row[3]) <= 1e-6 for row in edges)


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(visit, run):
    page = visit(run)
    page.mouse.move(*on_canvas(page, 0))
    top, scale = page.evaluate("[scrollY, network.scale]")
    page.mouse.wheel(0, 100)
    page.wait_for_function("top => scrollY >= top + 99", arg=top)
    assert page.evaluate("network.scale") == scale
    x, y = on_canvas(page, 0)
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function("scale => network.scale > 1.2 * scale", arg=scale)
    page.mouse.down()
    page.mouse.move(x + 40, y)
    page.mouse.up()
    assert on_canvas(page, 0) == pytest.approx([x + 40, y], abs=2)


def test_a_chosen_edge_shows_its_weight_and_both_ends_in_each_sample(visit, run):
    page = visit(run)
    edge = max(rows_of(run / "network/network.tsv")[1:], key=lambda row: abs(float(row[2])))
    page.mouse.click(*on_canvas(page, 0, 1))
    shown = f"{float(edge[2]):+.3f}".replace("-", "\N{MINUS SIGN}")
    assert texts(page, "#node-panel dd")[0] == shown
    assert len(texts(page, "#edge circle")) == 29
    page.focus("#edge .plot")
    page.keyboard.press("End")
    header, *rows = rows_of(run / "abundance/counts.tsv")
    counts = {row[0]: float(row[header.index(page.text_content("#tip b"))]) for row in rows}
    expected = [100 * counts[end] / sum(counts.values()) for end in edge[:2]]
    assert [float(x[:-1]) for x in texts(page, "#tip dd")[:2]] == pytest.approx(expected, 0.01)


def test_saved_figures_have_legends_and_are_fit_for_print(visit, run):
    page = visit(run, "phone")
    legends = {
        "#graph": ["confident edges", "nodes by phylum, sized by degree", "|partial r| 0.2"],
        "#ordination": ["site", "gut (10)"],
        "#heat-map": ["relative abundance", "absent", "gut (10)"],
        "#composition": ["gene", "others", "gut (10)"],
    }
    for figure, words in legends.items():
        drawing = ElementTree.parse(saved(page, figure, "SVG")).getroot()
        assert set(words) <= set(drawing.find("{*}g[@class='legend']").itertext())
        assert drawing.get("width") == "180mm" and not drawing.findall(".//{*}image")
        if figure == "#graph":
            assert len(drawing.findall(".//{*}g/{*}line[@stroke!='#5a6877']")) == page.evaluate(
                "network.edges.length"
            )
    with Image.open(saved(page, "#graph", "PNG")) as image:
        assert (image.width, round(image.info["dpi"][0])) == (2126, 300)
        legend = np.asarray(image.convert("RGB"))[round(0.75 * image.width) :]
        assert (legend == (0, 0x72, 0xB2)).all(axis=2).sum() > 500


def test_the_sample_that_lost_most_is_flagged_and_sorts_first(visit, run):
    page = visit(run)
    flagged = [f"failed{MARKUP}", "few reads=1+1", "most lost#é 1", "007"]
    assert texts(page, "#fate td:first-child")[:4] == flagged
    page.focus("#fate th button:text('share kept')")
    page.keyboard.press("Enter")
    assert texts(page, "#fate td:nth-child(2)")[:2] == ["\N{EN DASH}", "25.0%"]
    page.locator("#identity rect").last.hover()
    assert texts(page, "#tip dt") == ["read pairs"]


def test_years_batches_and_many_subjects_get_fitting_colours(visit, run):
    page = visit(run)

    def colours(column):
        page.select_option("#sample-colour", column)
        return page.locator("#ordination circle").evaluate_all(
            "all => all.map(c => c.getAttribute('fill'))"
        )

    colours("year")
    assert texts(page, "#ordination .legend text") == ["year", "2011", "2019"]
    page.check("#as-categories input")
    assert len(texts(page, "#ordination .legend rect")) == 9
    colours("batch")
    assert texts(page, "#ordination .legend text")[1:3] == ["101 (4)", "102 (3)"]
    missing, *others = colours("subject")
    assert len(set(others)) == 14 and missing not in others
    assert texts(page, "#ordination .legend text")[-1] == "no value (1)"


def test_keys_name_the_samples_and_read_the_heat_map(visit, run):
    page = visit(run)
    page.click("#sample-names")
    page.keyboard.type("s25, 007")
    assert texts(page, "#ordination .named text:not(.halo)") == ["007", "S25"]
    page.focus("#ordination > .save button:last-child")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert page.is_visible("#tip") and page.text_content("#tip b") in SAMPLES
    page.focus("#heat-map .plot")
    page.keyboard.press("End")
    header, *rows = rows_of(run / "abundance/counts.tsv")
    top = max(rows, key=lambda row: sum(map(float, row[1:])))
    share, sample, site = texts(page, "#tip dd")[-3:]
    at = header.index(sample)
    assert top[0] in page.text_content("#tip") and site == "skin"
    expected = 100 * float(top[at]) / sum(float(row[at]) for row in rows)
    assert float(share[:-1]) == pytest.approx(expected, 0.01)


def test_on_a_phone_taps_name_things_and_nothing_is_cut(visit, run):
    page = visit(run, "phone")
    box = box_of(page, "#ordination circle")
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert page.is_visible("#tip") and page.text_content("#tip b") == "007"
    page.touchscreen.tap(*on_canvas(page, 0))
    assert "Neighbours" in texts(page, "#node-panel h4")
    page.locator("#node-panel .entry button + button").first.tap()
    assert page.is_visible("#edge svg")
    cut = """() => [...document.querySelectorAll("body *")].filter(node => {
        const {left, right} = node.getBoundingClientRect();
        const overflows = node instanceof HTMLElement && node.scrollWidth > node.clientWidth + 1;
        return left < 0 || right > 390 || (overflows && node.clientWidth);
    }).map(node => node.outerHTML.slice(0, 80))"""
    assert page.evaluate(cut) == []


def test_one_finger_scrolls_the_page_and_two_zoom_the_network(visit, run):
    page = visit(run, "phone")
    session = page.context.new_cdp_session(page)

    def swipe(*fingers):
        """Each finger is its start and its end."""
        for step, share in enumerate(np.linspace(0, 1, 6)):
            places = (np.add(start, share * np.subtract(end, start)) for start, end in fingers)
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(places)]
            kind = "touchMove" if step else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        settle(page)

    box_of(page, "#network-canvas")
    top, scale = page.evaluate("[scrollY, network.scale]")
    swipe([(170, 400), (130, 400)], [(210, 400), (250, 400)])
    assert page.evaluate("[scrollY, network.scale]") == pytest.approx([top, 3 * scale], 0.05)
    swipe([(200, 500), (200, 350)])
    page.wait_for_function("top => scrollY > top + 50", arg=top)


def test_a_sample_is_chosen_by_name_and_shows_its_own_commonest(visit, run):
    page = visit(run)
    page.click("#one-search")
    page.keyboard.type("s2")
    assert page.text_content("#one-facts h4") == "S2"
    header, *rows = rows_of(run / "abundance/counts.tsv")
    counts = sorted((float(row[header.index("S2")]) for row in rows), reverse=True)
    page.select_option("#one-level", "gene")
    shown = [float(x[:-1]) for x in texts(page, "#one-taxa .plot text") if x.endswith("%")]
    assert shown == pytest.approx(
        [100 * x / sum(counts) for x in [*counts[:15], sum(counts[15:])]], 0.01
    )
    facts = dict(zip(texts(page, "#one-facts dt"), texts(page, "#one-facts dd"), strict=True))
    assert facts["site"] == "gut" and facts["reads kept"].startswith(f"{sum(counts):,.0f} of ")
    assert facts["richness"].startswith(f"{np.count_nonzero(counts)} genes")
    assert texts(page, "#one-place .named text:not(.halo)") == ["S2"]
    page.fill("#one-search", "nowhere")
    assert page.text_content("#one-found") == "No sample has that name."
    page.locator("#fate td button").first.click()
    assert page.text_content("#one-facts h4") == MARKUP
    assert "Nothing was counted" in page.text_content("#one-taxa")


def test_a_bar_leads_to_its_sample(visit, run):
    page = visit(run)
    box = box_of(page, "#composition .plot")
    page.mouse.click(box["x"] + 50, box["y"] + 100)
    name = page.text_content("#one-facts h4")
    assert name in texts(page, "#tip dd")
    page.click("#to-sample")
    assert 0 < page.locator("#one-facts").bounding_box()["y"] < 600
    page.click("#one-after")
    assert page.text_content("#one-facts h4") != name


def test_after_back_and_forward_the_controls_agree_with_the_figures(visit, run):
    page = visit(run)

    def agree():
        settle(page)
        assert page.input_value("#sample-colour") == texts(page, "#ordination .legend text")[0]
        assert page.input_value("#edge-set").endswith(f"({page.evaluate('network.edges.length')})")
        assert bool(page.input_value("#sample-names")) == bool(texts(page, "#ordination .ringed"))

    page.click("nav a:text('Abundance')")
    page.select_option("#sample-colour", "batch")
    page.select_option("#edge-set", index=1)
    page.fill("#sample-names", "S1")
    page.go_back()
    agree()
    page.go_forward()
    agree()
    page.goto("about:blank")
    page.go_back()
    agree()


def test_a_search_takes_underscores_for_spaces_and_marks_of_rank(visit, run):
    page, found = visit(run), []
    for text in ("Genus2", "g__Genus2", "f__Family; g__Genus2", "gene_12", "GENE 12"):
        page.fill("#node-search", text)
        found.append(page.evaluate("network.found"))
    assert found[0] == found[1] == found[2] != [] and found[3] == found[4] != []


def test_nodes_keep_their_colours_and_a_saved_network_tells_what_it_shows(visit, run):
    page = visit(run)
    page.select_option("#node-colour", "genus")
    colours = page.evaluate("network.colours")
    page.select_option("#edge-set", index=1)
    assert page.evaluate("network.colours") == colours
    for zooms in (0, 2):
        for _ in range(zooms):
            page.click("#zoom-in")
        drawing = ElementTree.parse(saved(page, "#graph", "SVG")).getroot()
        nodes = len(drawing.findall(".//{*}circle"))
        legend = drawing.find("{*}g[@class='legend']").itertext()
        assert sum(int(x.partition("(")[2][:-1]) for x in legend if x.startswith("Genus")) == nodes
        assert len(drawing.findall(".//{*}text[@class='halo']")) == nodes
        assert (nodes < page.evaluate("network.nodes.length")) == bool(zooms)


def test_print_has_every_figure_within_the_page(visit, run):
    page = visit(run)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    try:
        boxes = boxes_of(page, ".printed > svg, #fate")
        assert len(boxes) == 12
        assert all(x["width"] > 0 and x["right"] <= 700 for x in boxes)
        assert all(x["height"] < 1000 for x in boxes)
    finally:
        page.emulate_media(media="screen")
        page.set_viewport_size(DESK["viewport"])


def test_adjustments_differences_blanks_and_treatments_are_shown(visit, tmp_path, cpu):
    run, folder = make_run(tmp_path, cpu, SAMPLES, FEATURES, 90, "amplicon"), tmp_path / "network"
    add_treatments(tmp_path, SAMPLES)
    ends = max(rows_of(folder / "network.tsv")[1:], key=lambda row: abs(float(row[2])))[:2]
    pairs = [[*ends, 0.6, -0.1, 1e-6, 1e-4], [MARKUP, "gene_3", 0.2, "", 0.1, 0.6]]
    write_rows(folder / "network.compare.tsv", [["source", "target", "a", "b", "p", "q"], *pairs])
    values = ([end, *[0] * 20, *np.linspace(-2, 2.5, 10)] for end in ends)
    write_rows(folder / "network.adjusted.tsv", [["node", *SAMPLES], *values])
    titles = ["feature", "score", "blanks", "samples", "share_of_blanks", "share_of_samples"]
    contaminants = [[MARKUP, 0.01, 2, 1, 0.5, 0.001], ["gene_78", 0.001, 2, 5, 0.2, 0.02]]
    write_rows(folder / "network.contaminants.tsv", [titles, *contaminants])
    controls = {"column": "control", "blanks": SAMPLES[1:3], "mocks": [], "batches": 1}
    change(
        folder / "network.json",
        adjusted=[{"name": MARKUP, "why": "it explains 41%"}],
        edges_mean="Edges are within subjects.",
        compare={
            "column": "site",
            "groups": {"a": 9, MARKUP: 20},
            "tested": 90,
            "different": 1,
            "q": 0.05,
        },
        controls=controls | {"contaminants": 2, "share_of_samples": 0.021},
    )
    write_report(tmp_path, cpu, **run)
    page = visit(tmp_path)
    assert texts(page, ".adjustments :is(li, p)") == [
        f"Adjusted for {MARKUP}: it explains 41%.",
        "Edges are within subjects.",
    ]
    assert texts(page, "img") == [] and "failed" not in page.text_content(".notices")
    assert "1 of 90 edges differs" in page.text_content("#differences figcaption")
    assert page.locator("#differences .difference circle").count() == 3
    assert texts(page, "#treatments h4")[::2] == ["All samples", SAMPLES[3]]

    assert texts(page, "#contaminants td:first-child") == ["gene_78", MARKUP]
    page.click("#contaminants th:nth-child(4) button")
    assert texts(page, "#contaminants td:nth-child(4)") == ["1", "5"]
    page.fill("#contaminants input", "gene 78")
    assert texts(page, "#contaminants td") == ["gene_78", "0.001", "2", "5", "20%", "2%"]

    page.mouse.click(*on_canvas(page, 0, 1))
    assert texts(page, "#node-panel dd")[-2:] == ["+0.600", "\N{MINUS SIGN}0.100"]
    page.select_option("#edge-values", "adjusted, as tested")
    assert "20 of 29 samples at (0, 0)" in texts(page, "#edge .legend text")
    page.focus("#edge .plot")
    page.keyboard.press("End")
    assert texts(page, "#tip dd")[:2] == ["2.50 SD", "2.50 SD"]
    assert visit(tmp_path, "phone").evaluate("document.documentElement.scrollWidth") <= 390


def test_a_thousand_samples_and_ten_thousand_edges(visit, tmp_path, cpu):
    names = [f"S{n}" for n in range(1000)], [f"g{n}" for n in range(2000)]
    write_report(tmp_path, cpu, **make_run(tmp_path, cpu, *names, 10_000))
    page = visit(tmp_path)
    assert texts(page, "#edge-set option")[1] == "all (10,000)"
    assert page.locator("#ordination circle").count() == 999 > page.locator("#fate tr").count()
    page.fill("#sample-search", "s777")
    assert texts(page, "#fate td:first-child") == ["S777"]

    page.fill("#sample-names", "s1,s2,s3")
    boxes = boxes_of(page, "#ordination .named text:not(.halo)")
    assert 10 < len(boxes) < 332 == page.locator("#ordination .ringed").count()
    assert f"{len(boxes)} of 332 ringed samples named" in texts(page, "#ordination .legend text")
    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))

    page = visit(tmp_path, "phone")
    reached = """() => {
        const {marks, plot} = samples.figures.find(figure => figure.plot.closest("#composition"));
        const row = y => range(plot.clientWidth).map(x => marks.at(x, 30 * y)?.[0]);
        return new Set(range(Math.floor(plot.clientHeight / 30)).flatMap(row)).size - 1;
    }"""
    assert page.evaluate(reached) == 999


@pytest.mark.parametrize("samples", [1, 3, 8])
def test_a_small_study_says_why_it_has_no_network(visit, tmp_path, cpu, samples):
    write_report(tmp_path, cpu, **make_run(tmp_path, cpu, SAMPLES[:samples], FEATURES[:1], None))
    page = visit(tmp_path, "phone")
    assert "No network. Too few samples." in page.text_content(".notices")
    assert texts(page, "#network-canvas") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("least", "sections"), [(0, ["Abundance", "One sample", "Methods"]), (-1, ["Methods"])]
)
def test_a_run_that_began_with_a_table(visit, tmp_path, cpu, least, sections):
    write_rows(tmp_path / "t.tsv", [["id", "a", "b", "c"], ["f", 1, 2, 0], ["g", least, 5, 0]])
    write_report(tmp_path, cpu, table=tmp_path / "t.tsv")
    page = visit(tmp_path)
    assert texts(page, "nav a") == sections
    assert texts(page, ".headlines div") == ["3samples", "2features"]


def test_a_run_that_made_only_a_catalogue_ignores_earlier_results(visit, tmp_path, cpu):
    make_run(tmp_path, cpu, SAMPLES[:4], FEATURES, 20)
    write_report(tmp_path, cpu)
    assert texts(visit(tmp_path), "nav a") == ["Catalogue", "Time", "Methods"]
