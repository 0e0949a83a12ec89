//! English and Simplified Chinese. The English text is the key into the catalogs under `locales/`.

use std::collections::HashMap;
use std::sync::LazyLock;

use leptos::prelude::*;

const CHINESE_CATALOGS: [&str; 5] = [
    include_str!("../locales/zh-CN/messages.po"),
    include_str!("../locales/zh-CN/setup.po"),
    include_str!("../locales/zh-CN/access.po"),
    include_str!("../locales/zh-CN/console.po"),
    include_str!("../locales/zh-CN/wizard.po"),
];

static CHINESE: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let catalogs = CHINESE_CATALOGS.iter().filter_map(|text| polib::po_file::parse_from_reader(text.as_bytes()).ok());
    let mut texts = HashMap::new();
    for catalog in catalogs {
        texts.extend(catalog.messages().filter_map(|it| Some((it.msgid().into(), it.msgstr().ok()?.into()))));
    }
    texts
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::English, Self::Chinese];

    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-CN",
        }
    }

    pub fn cookie(self) -> String {
        format!("penstock-language={}", self.tag())
    }

    /// The user's choice, or else the browser's first language.
    #[cfg(feature = "ssr")]
    pub fn current() -> Self {
        let of_request = |request: &http::request::Parts| {
            let header = |name| request.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
            let chosen = Self::ALL.into_iter().find(|it| header("cookie").contains(&it.cookie()));
            chosen.or(header("accept-language").starts_with("zh").then_some(Self::Chinese))
        };
        with_context(of_request).flatten().unwrap_or(Self::English)
    }

    /// The one that the server sent the page in.
    #[cfg(not(feature = "ssr"))]
    pub fn current() -> Self {
        static OF_PAGE: LazyLock<Language> = LazyLock::new(|| {
            let tag = document().document_element().and_then(|root| root.get_attribute("lang"));
            Language::ALL.into_iter().find(|it| tag.as_deref() == Some(it.tag())).unwrap_or(Language::English)
        });
        *OF_PAGE
    }
}

/// The text in the page's language. One that no catalog has, such as a server's message, stays as it is.
pub fn t(english: &str) -> &str {
    match Language::current() {
        Language::English => english,
        Language::Chinese => CHINESE.get(english).map_or(english, String::as_str),
    }
}

/// For what the server says: field errors, problems, events and findings.
pub fn told(english: &str) -> String {
    t(english).into()
}

/// Fills in each `{name}` once, so that a value which holds braces stays as it is.
pub fn fill(template: &str, values: &[(&str, String)]) -> String {
    let mut pieces = template.split('{');
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| Some((values.iter().find(|it| it.0 == name)?, rest)));
        text.extend(known.map_or(["{", piece], |((_, value), rest)| [value, rest]));
    }
    text
}

/// `tf!("Copying {table}", table = name)`.
macro_rules! tf {
    ($english:literal, $($name:ident = $value:expr),+ $(,)?) => {
        $crate::language::fill($crate::language::t($english), &[$((stringify!($name), $value.to_string())),+])
    };
}
pub(crate) use tf;
