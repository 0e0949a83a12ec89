//! A column's type and attributes.

use penstock_core::{Charset, Column, ColumnType, Key, KeyKind, KeyPart};

use super::{Parsed, Parser};
use crate::ast::ColumnDefinition;
use crate::lexer::{Lexeme, Token};

/// Longer phrases come before the shorter ones that they start with.
const TYPE_PHRASES: &[&str] = &[
    "NATIONAL CHARACTER VARYING",
    "NATIONAL CHAR VARYING",
    "NATIONAL CHARACTER",
    "NATIONAL CHAR",
    "NATIONAL VARCHAR",
    "NCHAR VARCHAR",
    "NCHAR VARYING",
    "CHARACTER VARYING",
    "CHAR VARYING",
    "LONG VARBINARY",
    "LONG VARCHAR",
    "LONG CHAR VARYING",
    "DOUBLE PRECISION",
];
const VOLATILE_FUNCTIONS: &[&str] = &[
    "UUID",
    "UUID_SHORT",
    "UUID_V4",
    "UUID_V7",
    "SYS_GUID",
    "RAND",
    "RANDOM_BYTES",
    "SYSDATE",
    "USER",
    "CURRENT_USER",
    "SESSION_USER",
    "SYSTEM_USER",
    "CURRENT_ROLE",
    "CONNECTION_ID",
    "DATABASE",
    "SCHEMA",
    "VERSION",
    "NEXTVAL",
    "NEXT",
];

impl Parser<'_> {
    pub(super) fn column_definition(&mut self, name: String) -> Parsed<Box<ColumnDefinition>> {
        let start = self.here();
        let type_name = match self.take_any(TYPE_PHRASES) {
            Some(phrase) => phrase.to_lowercase(),
            None => self.name()?.to_lowercase(),
        };
        let opening = self.at;
        if self.sees_symbol('(') {
            self.skip();
        }
        let mut kind = column_type(&type_name, &self.tokens[opening..self.at], self.dialect.real_as_float);
        while let Some(sign) = self.take_any(&["UNSIGNED", "ZEROFILL", "SIGNED"]) {
            if let ColumnType::Integer { unsigned, .. } = &mut kind {
                *unsigned |= sign != "SIGNED";
            }
        }
        let mut charset = (type_name.starts_with('n') && kind == ColumnType::Text).then(|| named_charset("utf8mb3"));
        if kind == ColumnType::Json && self.dialect.mariadb {
            kind = ColumnType::Text;
            charset = Some(Charset { name: "utf8mb4".into(), collation: Some("utf8mb4_bin".into()) });
        }
        let declared = self.text[self.since(start)].into();
        let mut definition = ColumnDefinition {
            column: Column { name, kind, declared, charset, nullable: true, generated: false, zone_dependent: false },
            binary_collation: false,
            auto_increment: false,
            volatile_default: false,
            stored_from: Vec::new(),
            keys: Vec::new(),
            foreign_key: None,
        };
        if type_name == "serial" {
            definition.make_serial();
        }
        while !self.at_item_end() && !self.sees_any(&["FIRST", "AFTER", "PARTITION BY"]) {
            self.column_attribute(&mut definition)?;
        }
        if definition.binary_collation {
            self.charset_end = None;
        }
        self.state_default_collation(&mut definition.column.charset);
        Ok(Box::new(definition))
    }

    fn column_attribute(&mut self, definition: &mut ColumnDefinition) -> Parsed<()> {
        let column = &mut definition.column;
        if self.charset_option(&mut column.charset)? {
            return Ok(());
        }
        let phrases = [
            "NOT NULL",
            "AUTO_INCREMENT",
            "SERIAL DEFAULT VALUE",
            "PRIMARY KEY",
            "KEY",
            "UNIQUE KEY",
            "UNIQUE",
            "DEFAULT",
            "AS ROW",
            "WITH SYSTEM VERSIONING",
            "AS",
            "REFERENCES",
            "BINARY",
            "BYTE",
            "ASCII",
            "UNICODE",
        ];
        match self.take_any(&phrases) {
            Some("NOT NULL") => column.nullable = false,
            Some("AUTO_INCREMENT") => (definition.auto_increment, column.nullable) = (true, false),
            Some("SERIAL DEFAULT VALUE") => definition.make_serial(),
            Some("PRIMARY KEY" | "KEY") => definition.add_key(KeyKind::Primary),
            Some("UNIQUE KEY" | "UNIQUE") => definition.add_key(KeyKind::Unique),
            Some("DEFAULT") => definition.volatile_default = self.default_is_volatile(),
            Some("AS ROW" | "WITH SYSTEM VERSIONING") => column.kind = ColumnType::Unsupported,
            Some("AS") => {
                let start = self.at;
                self.skip();
                column.generated = true;
                if self.sees_any(&["STORED", "PERSISTENT"]) {
                    definition.stored_from =
                        self.tokens[start..self.at].iter().filter_map(Token::name).map(String::from).collect();
                }
            }
            Some("REFERENCES") => {
                let key = self.references(String::new(), vec![column.name.clone()])?;
                // MySQL before 9.0 reads a column's REFERENCES and does nothing about it.
                let honoured = self.dialect.version >= if self.dialect.mariadb { 100_500 } else { 90_000 };
                definition.foreign_key = honoured.then_some(key);
            }
            Some("BINARY") => definition.binary_collation = true,
            Some("BYTE") => column.charset = Some(named_charset("binary")),
            Some("ASCII") => column.charset = Some(named_charset("latin1")),
            Some("UNICODE") => column.charset = Some(named_charset("ucs2")),
            _ => self.skip(),
        }
        Ok(())
    }

    /// Takes a literal, a call or an expression in parentheses.
    fn default_is_volatile(&mut self) -> bool {
        let start = self.at;
        self.skip();
        if self.sees_symbol('(') {
            self.skip();
        }
        let volatile = |token: &Token| token.is_symbol('@') || VOLATILE_FUNCTIONS.iter().any(|name| token.is(name));
        self.tokens[start..self.at].iter().any(volatile)
    }
}

impl ColumnDefinition {
    fn add_key(&mut self, kind: KeyKind) {
        let part = KeyPart { column: Some(self.column.name.clone()), prefix: false, descending: false };
        self.keys.push(Key { name: String::new(), kind, parts: vec![part] });
    }

    fn make_serial(&mut self) {
        (self.auto_increment, self.column.nullable) = (true, false);
        self.add_key(KeyKind::Unique);
    }
}

fn named_charset(name: &str) -> Charset {
    Charset { name: name.into(), collation: None }
}

/// One of an ENUM's or a SET's, which may be written in hexadecimal or binary digits.
fn label(tokens: &[Token]) -> Option<String> {
    let mut lexemes = tokens.iter().map(|token| &token.lexeme).filter(|it| !matches!(it, Lexeme::Symbol(_)));
    let (base, digits) = match (lexemes.next()?, lexemes.next()) {
        (Lexeme::Text(label), _) => return Some(label.trim_end_matches(' ').into()),
        (Lexeme::Word(base), Some(Lexeme::Text(digits))) => (base.as_str(), digits.as_str()),
        (Lexeme::Word(number), _) => number.strip_prefix('0')?.split_at_checked(1)?,
        _ => return None,
    };
    let (radix, digits_in_a_byte) = if base.eq_ignore_ascii_case("x") { (16, 2) } else { (2, 8) };
    let byte = |digits| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    let bytes: Vec<u8> = digits.as_bytes().rchunks(digits_in_a_byte).rev().map(byte).collect::<Option<_>>()?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches(' ').into())
}

/// `arguments` are the tokens of the parentheses after the type's name.
fn column_type(name: &str, arguments: &[Token], real_as_float: bool) -> ColumnType {
    let numbers: Vec<u32> = arguments.iter().filter_map(|token| token.name()?.parse().ok()).collect();
    let precision = numbers.first().map_or(0, |&digits| digits.min(6) as u8);
    let integer = |bytes| ColumnType::Integer { bytes, unsigned: false };
    let labels = || arguments.split(|token| token.lexeme == Lexeme::Symbol(',')).filter_map(label).collect();
    match name {
        "tinyint" | "int1" | "bool" | "boolean" => integer(1),
        "smallint" | "int2" => integer(2),
        "mediumint" | "int3" | "middleint" => integer(3),
        "int" | "integer" | "int4" => integer(4),
        "bigint" | "int8" => integer(8),
        "serial" => ColumnType::Integer { bytes: 8, unsigned: true },
        "decimal" | "dec" | "numeric" | "fixed" => ColumnType::Decimal,
        "float" | "float4" if matches!(numbers[..], [bits] if bits > 24) => ColumnType::Double,
        "float" | "float4" => ColumnType::Float,
        "real" if real_as_float => ColumnType::Float,
        "double" | "double precision" | "real" | "float8" => ColumnType::Double,
        "bit" => ColumnType::Bit,
        "year" if numbers != [2] => ColumnType::Year,
        "date" => ColumnType::Date,
        "time" => ColumnType::Time { precision },
        "datetime" => ColumnType::DateTime { precision },
        "timestamp" => ColumnType::Timestamp { precision },
        "binary" | "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" | "long varbinary" => {
            ColumnType::Binary
        }
        "tinytext" | "text" | "mediumtext" | "longtext" | "long" | "char" | "character" | "varchar" | "nchar"
        | "nvarchar" | "varcharacter" => ColumnType::Text,
        _ if name.contains(' ') => ColumnType::Text,
        "uuid" | "inet6" => ColumnType::Packed { bytes: 16 },
        "inet4" => ColumnType::Packed { bytes: 4 },
        "enum" => ColumnType::Enum { labels: labels() },
        "set" => ColumnType::Set { labels: labels() },
        "json" => ColumnType::Json,
        "geometry" | "point" | "linestring" | "polygon" | "multipoint" | "multilinestring" | "multipolygon"
        | "geometrycollection" | "geomcollection" => ColumnType::Geometry,
        _ => ColumnType::Unsupported,
    }
}
