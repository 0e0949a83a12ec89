//! Text in a column's character set, where it maps to Unicode exactly as it does at the server.

use std::borrow::Cow;

use encoding_rs::Encoding;

#[derive(Clone, Copy, Debug)]
pub struct Codec {
    form: Form,
    /// False for what the form can write, and the server's character set lacks or maps otherwise.
    has: fn(char) -> bool,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Utf8,
    Utf16 { big_endian: bool },
    Utf32,
    Legacy(&'static Encoding),
}

fn is_in_first_plane(character: char) -> bool {
    character <= '\u{ffff}'
}

/// The web's versions of the Windows sets fill their gaps with control characters.
fn is_no_filler(character: char) -> bool {
    !('\u{80}'..='\u{9f}').contains(&character)
}

/// Private use, and what later editions of the standard moved out of it.
fn is_settled_in_gb18030(character: char) -> bool {
    !matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{fe10}'..='\u{fe19}' | '\u{9fb4}'..='\u{9fbb}' | '\u{1e3f}')
}

/// The web's GBK also has GB18030's additions.
fn is_in_gbk(character: char) -> bool {
    is_settled_in_gb18030(character)
        && !matches!(character, '€' | 'ǹ' | '\u{303e}' | '\u{2e80}'..='\u{2fff}' | '\u{3400}'..='\u{4dbf}')
}

impl Codec {
    /// By MySQL's name.
    pub fn named(name: &str) -> Option<Self> {
        let (form, has): (_, fn(char) -> bool) = match name {
            "utf8mb4" => (Form::Utf8, |_| true),
            "utf8mb3" | "utf8" => (Form::Utf8, is_in_first_plane),
            "ascii" => (Form::Utf8, |it| it.is_ascii()),
            "ucs2" => (Form::Utf16 { big_endian: true }, is_in_first_plane),
            "utf16" => (Form::Utf16 { big_endian: true }, |_| true),
            "utf16le" => (Form::Utf16 { big_endian: false }, |_| true),
            "utf32" => (Form::Utf32, |_| true),
            "latin1" => (Form::Legacy(encoding_rs::WINDOWS_1252), |_| true),
            "latin2" => (Form::Legacy(encoding_rs::ISO_8859_2), |_| true),
            "latin7" => (Form::Legacy(encoding_rs::ISO_8859_13), |_| true),
            "koi8r" => (Form::Legacy(encoding_rs::KOI8_R), |_| true),
            "cp1250" => (Form::Legacy(encoding_rs::WINDOWS_1250), is_no_filler),
            "cp1251" => (Form::Legacy(encoding_rs::WINDOWS_1251), is_no_filler),
            "cp1257" => (Form::Legacy(encoding_rs::WINDOWS_1257), is_no_filler),
            "euckr" => (Form::Legacy(encoding_rs::EUC_KR), |_| true),
            "gbk" => (Form::Legacy(encoding_rs::GBK), is_in_gbk),
            "gb18030" => (Form::Legacy(encoding_rs::GB18030), is_settled_in_gb18030),
            _ => return None,
        };
        Some(Self { form, has })
    }

    /// `None` unless the text would be written back as the same bytes.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        let text = match self.form {
            Form::Utf8 => return std::str::from_utf8(bytes).ok().map(String::from),
            Form::Utf16 { big_endian: true } => encoding_rs::UTF_16BE.decode_without_bom_handling(bytes).0,
            Form::Utf16 { big_endian: false } => encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0,
            Form::Utf32 => {
                let character = |code: &[u8]| char::from_u32(u32::from_be_bytes(code.try_into().ok()?));
                Cow::Owned(bytes.chunks(4).map(character).collect::<Option<_>>()?)
            }
            Form::Legacy(encoding) => encoding.decode_without_bom_handling(bytes).0,
        };
        (self.encode(&text)? == bytes).then(|| text.into_owned())
    }

    /// `None` if the character set lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        if !text.chars().all(self.has) {
            return None;
        }
        Some(match self.form {
            Form::Utf8 => text.into(),
            Form::Utf16 { big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Form::Utf16 { big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Form::Utf32 => text.chars().flat_map(|it| u32::from(it).to_be_bytes()).collect(),
            Form::Legacy(encoding) => {
                let (bytes, _, has_gaps) = encoding.encode(text);
                (!has_gaps).then_some(bytes)?.into_owned()
            }
        })
    }
}
