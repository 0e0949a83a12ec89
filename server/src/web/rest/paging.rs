//! Lists, a page at a time.

use axum::Json;
use axum::response::{IntoResponse, Response};
use penstock_control::Error;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answer::{Answer, json_content};

const MOST_ON_A_PAGE: usize = 200;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Paging {
    #[schemars(range(min = 1))]
    page: u32,
    #[schemars(range(min = 1, max = MOST_ON_A_PAGE))]
    per_page: usize,
}

impl Default for Paging {
    fn default() -> Self {
        Self { page: 1, per_page: 50 }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PageOf{T}")]
pub struct Page<T> {
    items: Vec<T>,
    /// On all pages.
    total: usize,
    page: u32,
    per_page: usize,
}

impl Paging {
    pub const NAMES: [&str; 2] = ["page", "per_page"];

    pub fn checked(self) -> Result<Self, Error> {
        match (self.page, self.per_page) {
            (0, _) => Err(Error::field("page", "Pages count from 1.")),
            (_, 1..=MOST_ON_A_PAGE) => Ok(self),
            _ => Err(Error::field("per_page", format!("Enter a number from 1 to {MOST_ON_A_PAGE}."))),
        }
    }

    fn skipped(self) -> usize {
        (self.page as usize - 1).saturating_mul(self.per_page)
    }

    pub fn of<T>(self, all: Vec<T>) -> Page<T> {
        let (total, Self { page, per_page }) = (all.len(), self);
        Page { items: all.into_iter().skip(self.skipped()).take(per_page).collect(), total, page, per_page }
    }

    /// From a list that the console reads in pages of its own `size`, counted from 0, each with the total.
    pub async fn gather<T, Read>(self, size: usize, read: impl Fn(usize) -> Read) -> Result<Page<T>, Error>
    where
        Read: Future<Output = Result<(Vec<T>, usize), Error>>,
    {
        let Self { page, per_page } = self;
        let mut gathered = Page { items: Vec::new(), total: 0, page, per_page };
        loop {
            let next = self.skipped().saturating_add(gathered.items.len());
            let (items, total) = read(next / size).await?;
            let before = gathered.items.len();
            gathered.items.extend(items.into_iter().skip(next % size).take(per_page - before));
            gathered.total = total;
            let now = gathered.items.len();
            if now == before || now == per_page || self.skipped() + now >= total {
                return Ok(gathered);
            }
        }
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Answer for Page<T> {
    const IS_PAGED: bool = true;

    fn content(generator: &mut SchemaGenerator) -> Value {
        json_content::<Self>(generator)
    }

    fn respond(self) -> Response {
        Json(self).into_response()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_page_is_the_same_from_pages_of_any_size() {
        let all = Vec::from_iter(0..37);
        for (size, per_page, page) in
            (1..12).flat_map(|size| (1..45).flat_map(move |per| (1..6).map(move |page| (size, per, page))))
        {
            let (paging, all) = (Paging { page, per_page }, &all);
            let read = async |number| Ok((all.chunks(size).nth(number).unwrap_or_default().to_vec(), all.len()));
            let gathered = paging.gather(size, read).await.unwrap();
            assert_eq!((gathered.items, gathered.total), (paging.of(all.clone()).items, 37));
        }
    }
}
