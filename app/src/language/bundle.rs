//! The catalogs as one script. Only Chinese pages load it, and the browser keeps it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use leptos::prelude::*;

use super::catalog::SEPARATORS;
use super::{CATALOG_GLOBAL, Language, PACKED};

pub const MESSAGES: &str = include_str!("../../locales/zh-CN/messages.po");
pub const PAGES: [&str; 6] = [
    include_str!("../../locales/zh-CN/setup.po"),
    include_str!("../../locales/zh-CN/access.po"),
    include_str!("../../locales/zh-CN/console.po"),
    include_str!("../../locales/zh-CN/wizard.po"),
    include_str!("../../locales/zh-CN/runs.po"),
    include_str!("../../locales/zh-CN/tracking.po"),
];

/// The script's path, which is named by its content, and its text.
pub fn catalog_script() -> (&'static str, &'static str) {
    static SCRIPT: LazyLock<(String, String)> = LazyLock::new(|| {
        let script = format!("self.{CATALOG_GLOBAL} = {};", serde_json::Value::from(PACKED.as_str()));
        let mut version = DefaultHasher::new();
        script.hash(&mut version);
        (format!("/assets/zh-CN-{:016x}.js", version.finish()), script)
    });
    (SCRIPT.0.as_str(), SCRIPT.1.as_str())
}

/// It belongs before the scripts that hydrate the page.
pub fn catalog_tag() -> impl IntoView {
    (Language::current() == Language::Chinese).then(|| view! { <script defer src=catalog_script().0></script> })
}

/// Each English text with its translation, or `None` if the file does not parse.
pub fn entries(file: &str) -> Option<Vec<(String, String)>> {
    let catalog = polib::po_file::parse_from_reader(file.as_bytes()).ok()?;
    catalog.messages().map(|it| Some((it.msgid().into(), it.msgstr().ok()?.into()))).collect()
}

pub fn pack() -> String {
    let [parts, between, halves] = SEPARATORS;
    let part = |files: &[&str]| {
        let all = files.iter().filter_map(|file| entries(file)).flatten().filter(|(_, chinese)| !chinese.is_empty());
        all.map(|(english, chinese)| [english, chinese].join(halves)).collect::<Vec<_>>().join(between)
    };
    [part(&PAGES), part(&[MESSAGES])].join(parts)
}
