//! English and Simplified Chinese. The English text is the key into the catalogs under `locales/`.

#[cfg(feature = "ssr")]
pub mod bundle;
mod catalog;
#[cfg(all(test, feature = "ssr"))]
mod tests;

use std::sync::LazyLock;

use leptos::prelude::*;

use self::catalog::Catalog;

/// The global in which the catalog's script leaves it for the browser's side.
const CATALOG_GLOBAL: &str = "penstockCatalog";

#[cfg(feature = "ssr")]
static PACKED: LazyLock<String> = LazyLock::new(bundle::pack);
#[cfg(not(feature = "ssr"))]
static PACKED: LazyLock<String> =
    LazyLock::new(|| window().get(CATALOG_GLOBAL).and_then(|it| it.as_string()).unwrap_or_default());

static CHINESE: LazyLock<Catalog<'static>> = LazyLock::new(|| Catalog::unpack(PACKED.as_str()));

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

/// The text in the page's language. One that no catalog has stays as it is.
pub fn t(english: &str) -> &str {
    match Language::current() {
        Language::English => english,
        Language::Chinese => CHINESE.exact(english).unwrap_or(english),
    }
}

/// For what the server says: field errors, problems, events and findings, which arrive with their values filled in.
pub fn told(english: &str) -> String {
    match Language::current() {
        Language::English => english.into(),
        Language::Chinese => CHINESE.told(english).unwrap_or_else(|| english.into()),
    }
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
