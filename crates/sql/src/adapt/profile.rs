//! What a destination product has.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_core::{Column, ColumnType, DestinationTraits};
use penstock_model::PolardbxSettings;

/// Those that PolarDB-X's compute node implements. It routes and sorts by them, so the data nodes' others will not do.
const POLARDBX_COLLATIONS: &str = "ascii_bin ascii_general_ci big5_bin big5_chinese_ci binary gb18030_bin \
    gb18030_chinese_ci gb18030_unicode_520_ci gbk_bin gbk_chinese_ci latin1_bin latin1_danish_ci latin1_general_ci \
    latin1_general_cs latin1_german1_ci latin1_german2_ci latin1_spanish_ci latin1_swedish_ci utf16_bin \
    utf16_general_ci utf16_unicode_ci utf16le_bin utf16le_general_ci utf32_bin utf32_general_ci utf32_unicode_ci \
    utf8mb3_bin utf8mb3_general_ci utf8mb3_general_mysql500_ci utf8mb3_unicode_ci utf8mb4_0900_ai_ci utf8mb4_bin \
    utf8mb4_general_ci utf8mb4_unicode_520_ci utf8mb4_unicode_ci utf8mb4_zh_0900_as_cs";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Mysql,
    Mariadb,
    /// The distributed edition of 2.0.
    Polardbx,
}

impl Product {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mysql => "MySQL",
            Self::Mariadb => "MariaDB",
            Self::Polardbx => "PolarDB-X",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    pub product: Product,
    /// As version comments write it.
    pub version: u32,
    /// What the server lists. `None` without a server.
    pub collations: Option<Arc<BTreeSet<String>>>,
    pub has_foreign_keys: bool,
    pub polardbx: PolardbxSettings,
}

/// For a destination that is only named, as in [`Profile::of`].
pub fn traits(product: Product) -> DestinationTraits {
    Profile::of(product).traits()
}

impl Profile {
    /// PolarDB-X lets its operator choose the MySQL version that it reports, so it always counts as this one.
    pub const POLARDBX_VERSION: u32 = 50_725;

    /// MySQL 8.4, MariaDB 10.11 or PolarDB-X 2.0, with its default settings.
    pub fn of(product: Product) -> Self {
        let version = match product {
            Product::Mysql => 80_400,
            Product::Mariadb => 101_100,
            Product::Polardbx => Self::POLARDBX_VERSION,
        };
        let has_foreign_keys = product != Product::Polardbx;
        Self { product, version, collations: None, has_foreign_keys, polardbx: PolardbxSettings::default() }
    }

    pub fn has_collation(&self, name: &str) -> bool {
        let is_listed = self.collations.as_ref().map(|listed| listed.contains(name));
        let has_part = |parts: &[&str]| name.split('_').any(|part| parts.contains(&part));
        match self.product {
            Product::Polardbx => POLARDBX_COLLATIONS.split(' ').any(|it| it == name) && is_listed != Some(false),
            Product::Mysql => is_listed.unwrap_or_else(|| !has_part(&["nopad", "uca1400", "w2"])),
            Product::Mariadb => is_listed.unwrap_or_else(|| !has_part(&["0900", "gb18030"])),
        }
    }

    pub(super) fn has_charset(&self, name: &str) -> bool {
        self.product != Product::Polardbx || POLARDBX_COLLATIONS.split(' ').any(|it| it.split('_').next() == Some(name))
    }

    fn is_at_least(&self, mysql: u32, mariadb: u32) -> bool {
        self.version >= if self.product == Product::Mariadb { mariadb } else { mysql }
    }

    /// Whether the column's values are kept as bytes here, for want of its type.
    pub fn keeps_as_bytes(&self, column: &Column) -> bool {
        let mariadb_since = match column.declared.to_lowercase().as_str() {
            "inet4" => 101_000,
            "uuid" => 100_700,
            _ => 100_500,
        };
        match column.kind {
            ColumnType::Packed { .. } => !self.is_at_least(u32::MAX, mariadb_since),
            ColumnType::Geometry => self.product == Product::Polardbx,
            _ => false,
        }
    }

    pub(super) fn has_expression_defaults(&self) -> bool {
        self.is_at_least(80_013, 0)
    }

    pub fn traits(&self) -> DestinationTraits {
        let exact = ["utf8mb4_nopad_bin", "utf8mb4_0900_bin"].into_iter().find(|name| self.has_collation(name));
        DestinationTraits {
            exact_collation: exact.map(String::from),
            has_checks: self.is_at_least(80_016, 0),
            has_expression_defaults: self.has_expression_defaults(),
            renames_only_in_place: self.product == Product::Polardbx,
        }
    }
}
