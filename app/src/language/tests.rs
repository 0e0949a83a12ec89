use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::CHINESE;
use super::bundle::{MESSAGES, PAGES, entries};
use super::catalog::Pattern;

fn all_entries() -> Vec<(String, String)> {
    PAGES.into_iter().chain([MESSAGES]).flat_map(|file| entries(file).expect("every catalog parses")).collect()
}

/// Every Rust file under a folder of the workspace.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => sources(&path),
        Some(extension) if extension == "rs" => vec![(path.clone(), fs::read_to_string(path).expect("UTF-8"))],
        _ => Vec::new(),
    };
    fs::read_dir(folder).expect("a folder").flat_map(|entry| read(entry.expect("an entry").path())).collect()
}

/// The source with the escapes of its string literals undone, but for `\"`, which becomes a backspace.
fn unescaped(source: &str) -> String {
    let mut lines = source.split("\\\n");
    let joined: String = lines.next().into_iter().chain(lines.map(str::trim_start)).collect();
    joined.replace("\\\\", "\0").replace("\\\"", "\x08").replace("\\n", "\n").replace('\0', "\\")
}

/// The literals that stand first in calls of `t` and `tf!`.
fn translated_literals(source: &str) -> Vec<String> {
    let code: Vec<_> = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = unescaped(&code.join("\n"));
    let literal = |(at, call): (usize, &str)| {
        let is_whole_name = !code[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
        let (text, _) = code[at + call.len()..].trim_start().strip_prefix('"')?.split_once('"')?;
        is_whole_name.then(|| text.replace('\x08', "\""))
    };
    code.match_indices("t(").chain(code.match_indices("tf!(")).filter_map(literal).collect()
}

fn assert_none(what: &str, found: impl IntoIterator<Item = String>) {
    let found = Vec::from_iter(BTreeSet::from_iter(found));
    assert!(found.is_empty(), "{what}:\n{}", found.join("\n"));
}

#[test]
fn every_text_of_the_pages_is_translated() {
    let (mut count, mut missing) = (0, Vec::new());
    for (path, source) in sources(Path::new("app/src")).iter().filter(|(path, _)| !path.ends_with(file!())) {
        let texts = translated_literals(source);
        count += texts.len();
        let untranslated = texts.iter().filter(|text| CHINESE.exact(text).is_none());
        missing.extend(untranslated.map(|text| format!("{}: {text}", path.display())));
    }
    assert!(count > 100, "only {count} texts were found");
    assert_none("without a translation", missing);
}

#[test]
fn every_counted_noun_is_translated() {
    let files = ["app/src", "crates"].into_iter().flat_map(|folder| sources(Path::new(folder)));
    let code: String = files.map(|(_, source)| source).collect();
    let noun = |after_call: &str| {
        let (noun, _) = after_call.lines().next()?.split_once(", \"")?.1.split_once("\")")?;
        Some(format!("{{count}} {noun}"))
    };
    let nouns: Vec<_> = code.split(concat!("counted", "(")).skip(1).filter_map(noun).collect();
    assert!(nouns.len() > 20, "only {} nouns were found", nouns.len());
    assert_none("without a translation", nouns.into_iter().filter(|it| CHINESE.exact(it).is_none()));
}

#[test]
fn translations_keep_their_placeholders_and_agree() {
    let names = |text| BTreeSet::from_iter(Pattern::new(text).slots.into_iter().map(|(name, _)| name));
    let (all, mut first) = (all_entries(), HashMap::new());
    let unlike = all.iter().filter(|it| it.1.is_empty() || names(it.0.as_str()) != names(it.1.as_str()));
    assert_none("empty, or with other placeholders", unlike.map(|(english, _)| english.clone()));
    let disputed = all.iter().filter_map(|(english, chinese)| {
        let other = *first.entry(english).or_insert(chinese);
        (other != chinese).then(|| format!("{english}: {other} or {chinese}"))
    });
    assert_none("translated in two ways", disputed);
}

#[test]
fn the_server_still_says_every_message() {
    let files = ["crates", "server/src"].into_iter().flat_map(|folder| sources(Path::new(folder)));
    let code: String = files.map(|(_, source)| unescaped(&source).replace('\x08', "\"")).collect();
    let is_said = |english: &String| {
        Pattern::new(english).pieces().all(|piece| code.contains(piece.trim_matches(|it: char| !it.is_alphanumeric())))
    };
    let messages = entries(MESSAGES).unwrap().into_iter().map(|(english, _)| english);
    assert_none("in messages.po, and no longer in the sources", messages.filter(|english| !is_said(english)));
}

#[test]
fn no_pattern_is_loose_enough_to_catch_another_text() {
    let is_loose = |english: &String| {
        let pattern = Pattern::new(english);
        let Some((_, inner)) = pattern.slots.split_last() else { return false };
        inner.iter().any(|(_, piece)| piece.is_empty()) || (pattern.letters() < 7 && pattern.phrases() == 0)
    };
    assert_none("too loose", entries(MESSAGES).unwrap().into_iter().map(|(english, _)| english).filter(is_loose));
}

#[test]
fn what_the_server_says_is_found_by_pattern() {
    let cases = [
        ("Enter a value.", "请输入值。"),
        ("Enter a number from 1 to 64.", "请输入 1 到 64 之间的数字。"),
        ("Signed in to db:3306 as Name, without TLS.", "已以 Name 身份登录 db:3306，未使用 TLS。"),
        ("3 tables in 1 database.", "1 个数据库中的 3 张表。"),
        ("Tables selected: 2.", "已选择的表：2。"),
        ("Tables selected: 2. Capture starts at b.01:4.", "已选择的表：2。从 b.01:4 开始捕获。"),
        ("{column}.<b> is listed twice.", "{column}.<b> 重复出现。"),
        ("Chose to skip the view shop.Paused..", "已选择跳过视图 shop.Paused.。"),
        ("Column AT: Times are in UTC. Collation X is not kept.", "列 AT：时间为 UTC。不保留排序规则 X。"),
        ("Changed the settings: throttles, tags.", "已修改配置：限速、标签。"),
        ("Changed the objects. Added: a.b, a.c. Renamed: a.d.", "已修改同步对象。新增：a.b, a.c。重命名：a.d。"),
        ("Writing a.b: Deadlock. Retrying for up to 10 min.", "写入 a.b：Deadlock。将重试最多 10 分钟。"),
    ];
    for (english, chinese) in cases {
        assert_eq!(CHINESE.told(english).as_deref(), Some(chinese));
    }
    let long = format!("{} is listed twice.", "a: ".repeat(5000));
    for other in
        ["", "Paused. Lost in transit.", "shop.orders: Name", " is listed twice.", "So: x is listed twice. Or?", &long]
    {
        assert_eq!(CHINESE.told(other), None, "{other}");
    }
}
