//! With PARTIAL_JSON, an update logs edits to the old document in place of the new one.

use penstock_core::Result;

use super::cursor::{Cursor, unreadable};
use super::json::{Json, utf8};

const REPLACE: u8 = 0;
const INSERT: u8 = 1;
const REMOVE: u8 = 2;

enum Leg {
    Member(String),
    Index(usize),
}

pub(super) fn apply(document: &mut Json, mut diffs: Cursor<'_>) -> Result<()> {
    while !diffs.is_empty() {
        let operation = diffs.byte()?;
        let path = utf8(diffs.packed_bytes()?)?;
        let value = if operation == REMOVE { None } else { Some(Json::read(diffs.packed_bytes()?)?) };
        let edited = legs(path).and_then(|legs| edit(document, &legs, operation, value));
        edited.ok_or_else(|| unreadable(format!("a partial JSON update at {path} cannot be followed")))?;
    }
    Ok(())
}

fn legs(path: &str) -> Option<Vec<Leg>> {
    let (mut rest, mut legs) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        if let Some(inside) = rest.strip_prefix('[') {
            let (index, after) = inside.split_once(']')?;
            legs.push(Leg::Index(index.parse().ok()?));
            rest = after;
            continue;
        }
        let member = rest.strip_prefix('.')?;
        let (name, length) = if member.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(member).into_iter::<String>();
            (strings.next()?.ok()?, strings.byte_offset())
        } else {
            let length = member.find(['.', '[']).unwrap_or(member.len());
            (member[..length].into(), length)
        };
        legs.push(Leg::Member(name));
        rest = &member[length..];
    }
    Some(legs)
}

fn child<'a>(parent: &'a mut Json, leg: &Leg) -> Option<&'a mut Json> {
    match (parent, leg) {
        (Json::Array(items), Leg::Index(index)) => items.get_mut(*index),
        (Json::Object(members), Leg::Member(name)) => {
            members.iter_mut().find(|(key, _)| key == name).map(|it| &mut it.1)
        }
        _ => None,
    }
}

fn edit(document: &mut Json, legs: &[Leg], operation: u8, value: Option<Json>) -> Option<()> {
    if operation == REPLACE {
        *legs.iter().try_fold(document, child)? = value?;
        return Some(());
    }
    let (last, above) = legs.split_last()?;
    match (above.iter().try_fold(document, child)?, last, operation) {
        (Json::Array(items), Leg::Index(index), INSERT) => items.insert((*index).min(items.len()), value?),
        (Json::Array(items), Leg::Index(index), REMOVE) if *index < items.len() => drop(items.remove(*index)),
        (Json::Object(members), Leg::Member(name), _) => {
            match (members.binary_search_by_key(&(name.len(), name), |(key, _)| (key.len(), key)), operation) {
                (Err(place), INSERT) => members.insert(place, (name.clone(), value?)),
                (Ok(place), REMOVE) => drop(members.remove(place)),
                _ => return None,
            }
        }
        _ => return None,
    }
    Some(())
}
