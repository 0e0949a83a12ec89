import re

import pytest
from playwright.sync_api import expect

from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, region
from tests.console.test_oracle_wizard import STAFF
from tests.oracle.conftest import oracle, simulator_options

__all__ = ["oracle", "simulator_options"]

# Three English words in a row, outside SQL and the samples in fields.
PROSE = """() => {
    const texts = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const { data, parentElement } = walker.currentNode;
        if (!parentElement.closest('pre, code, script') && /[A-Za-z]+ [a-z]+ [a-z]+/.test(data)) texts.push(data);
    }
    return texts;
}"""


def fill(scope, **texts):
    for label, text in texts.items():
        scope.get_by_label(label, exact=True).fill(str(text))


def proceed(page, to):
    assert page.evaluate(PROSE) == []
    page.locator("main form button[type=submit]").last.click()
    expect(page).to_have_url(re.compile(to))


@pytest.mark.simulator_only
def test_the_wizard_in_chinese(page, console, oracle, destination):
    oracle.execute(STAFF, "CREATE TABLE visits (staff_id NUMBER(9))")
    catalogs = []
    page.on("request", lambda request: "zh-CN" in request.url and catalogs.append(request.url))
    page.goto("/")
    button(page, "New task").click()
    expect(region(page, "Source")).to_be_visible()
    assert catalogs == []

    page.context.add_cookies([{"name": "penstock-language", "value": "zh-CN", "url": console.url}])
    page.reload()
    source, target = region(page, "源库"), region(page, "目标库")
    source.get_by_label("数据库类型").select_option(label="Oracle")
    expect(source.get_by_label("端口")).to_have_value("1521")
    assert len(catalogs) == 1
    fill(source, 主机=oracle.host, 端口=99999, 服务名=oracle.service, 用户=oracle.user, 密码=oracle.password)
    fill(target, 主机="127.0.0.1", 端口=destination.port, 用户=steps.USER, 密码=steps.PASSWORD)
    button(page, "测试连接以进行下一步").click()
    expect(source.get_by_label("端口")).to_have_accessible_description("请输入 1 到 65535 之间的数字。")
    assert_accessible(page)
    fill(source, 端口=oracle.port)
    proceed(page, "objects$")

    page.get_by_role("checkbox", name=oracle.schema).first.check()
    console.call("save_draft", id=page.url.split("/")[-3], part={"settings": steps.SMALL_LOG})
    proceed(page, "mapping$")
    expect(page.get_by_label("PAY 的类型")).to_be_visible()
    proceed(page, "settings$")
    expect(page.get_by_label("仅挖掘归档日志")).to_be_visible()
    proceed(page, "precheck$")

    expect(page.get_by_text("请修复或忽略")).to_be_visible()
    expect(page.get_by_role("listitem", name="目标库连接")).to_contain_text(f"已以 {steps.USER} 身份登录")
    keyless = page.get_by_role("listitem", name="无键表")
    button(keyless, "查看详情").click()
    expect(keyless).to_contain_text(re.compile(rf"1 张表没有.*{oracle.schema}\.VISITS.*不重不漏", re.S))
    while (links := button(page, "忽略")).count():
        left = links.count() - 1
        links.first.click()
        button(page, "接受风险并忽略").click()
        expect(links).to_have_count(left)
    proceed(page, "review$")

    expect(region(page, "迁移评估").get_by_role("group", name="待创建")).to_contain_text("2 张表")
    proceed(page, r"/tasks/[^/]+$")
    expect(page.get_by_text("增量同步已追平全量同步").first).to_be_visible()
    assert page.evaluate(PROSE) == []
