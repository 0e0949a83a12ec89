"""axe-core's verdict on a page as it stands, with whatever dialog or menu is open."""

from importlib.resources import files

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8")
GRAVE = ("serious", "critical")

# Colours that are still fading would be measured halfway. Spinners never end, and are not waited for.
RUN = """async () => {
    const ending = document.getAnimations().filter(it => it.effect.getComputedTiming().endTime !== Infinity);
    await Promise.allSettled(ending.map(it => it.finished));
    return (await axe.run(document, { preload: false, resultTypes: ['violations'] })).violations;
}"""


def assert_accessible(page):
    """Fails on any serious or critical finding. Call it once the page shows what is to be judged."""
    # Evaluated, not added as a script tag, so that the content security policy stays on.
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE}\n}}")
    findings = [
        f"{rule['id']} ({node['impact']}): {rule['help']}\n  {node['html'][:300]}\n  {node['failureSummary']}"
        for rule in page.evaluate(RUN)
        for node in rule["nodes"]
        if node["impact"] in GRAVE
    ]
    if findings:
        raise AssertionError("\n\n".join([f"{len(findings)} accessibility findings on {page.url}", *findings]))
