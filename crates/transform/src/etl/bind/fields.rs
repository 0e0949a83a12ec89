//! The columns that a row has at one point of a script.

use std::cell::RefCell;

use penstock_core::{ColumnType, Table, same_identifier};

use crate::etl::column::Slot;
use crate::etl::datum::Type;
use crate::etl::statement::Name;
use crate::etl::term::Place;
use crate::span::Checked;

const MAX_MADE: usize = 64;
const MAX_NAME_CHARS: usize = 64;

struct Field {
    place: Place,
    /// `None` while it has the table's own.
    name: Option<String>,
}

pub(super) struct Fields<'a> {
    pub slots: Vec<Slot>,
    /// The names and patterns that have been asked for with success.
    pub found: RefCell<Vec<String>>,
    find: &'a dyn Fn(&str) -> Option<usize>,
    /// A script neither sees nor drops it.
    address: Option<usize>,
    present: Vec<Field>,
    /// The types of the columns that the script has made.
    made: Vec<Type>,
}

impl<'a> Fields<'a> {
    pub fn new(table: &Table, find: &'a dyn Fn(&str) -> Option<usize>) -> Self {
        let slots: Vec<_> = table.columns.iter().map(|column| Slot::new(column, table.origin.is_some())).collect();
        let address = table.address_column().and_then(|name| table.column_index(name));
        let own = (0..slots.len()).filter(|&index| Some(index) != address);
        let present = own.map(|index| Field { place: Place::Own(index), name: None }).collect();
        Self { slots, found: RefCell::default(), find, address, present, made: Vec::new() }
    }

    pub fn find(&self, name: &str) -> Option<Place> {
        let own = (self.find)(name).map(Place::Own);
        let is_it =
            |field: &&Field| field.name.as_ref().map_or(Some(field.place) == own, |it| same_identifier(it, name));
        self.present.iter().find(is_it).map(|field| field.place).inspect(|_| self.found.borrow_mut().push(name.into()))
    }

    fn name<'f>(&'f self, field: &'f Field) -> &'f str {
        match (&field.name, field.place) {
            (None, Place::Own(index)) => &self.slots[index].column.name,
            (name, _) => name.as_deref().unwrap_or_default(),
        }
    }

    /// The column of that name, or else those that its pattern matches.
    pub fn matching(&self, name: &Name) -> Vec<Place> {
        let is_match = |field: &&Field| name.pattern.as_ref().is_some_and(|it| it.is_match(self.name(field)));
        let by_pattern = || self.present.iter().filter(is_match).map(|field| field.place).collect();
        let places: Vec<_> = self.find(&name.text).map_or_else(by_pattern, |place| vec![place]);
        self.found.borrow_mut().extend(places.first().map(|_| name.text.clone()));
        places
    }

    pub fn kind(&self, place: Place) -> Result<Type, String> {
        match place {
            Place::Own(index) => self.slots[index].kind(),
            Place::Made(index) => Ok(self.made[index]),
        }
    }

    /// Makes the column, if there is none of that name.
    pub fn assign(&mut self, name: &Name, kind: Type) -> Checked<Place> {
        let Name { text, span, .. } = name;
        let Some(place) = self.find(text) else {
            if self.made.len() == MAX_MADE {
                return Err(span.flaw(format!("A script can add at most {MAX_MADE} columns to a table.")));
            }
            self.check_new(name, None)?;
            let place = Place::Made(self.made.len());
            self.made.push(kind);
            self.present.push(Field { place, name: Some(text.clone()) });
            return Ok(place);
        };
        let held = self.kind(place).map_err(|message| span.flaw(message))?;
        let joined = held.join(kind);
        match (place, joined) {
            (Place::Made(index), Some(joined)) => self.made[index] = joined,
            (Place::Own(index), _) if self.slots[index].column.generated => {
                return Err(span.flaw(format!("{text} is a generated column, so it cannot be set.")));
            }
            (Place::Own(_), _) if joined.is_some() || kind.is_text() || (held.is_text() && kind != Type::Bytes) => {}
            _ => return Err(span.flaw(format!("{text} holds {held}, and cannot be set to {kind}."))),
        }
        Ok(place)
    }

    /// `owner` is the column that may have the name already.
    fn check_new(&self, Name { text, span, .. }: &Name, owner: Option<Place>) -> Checked<()> {
        let is_storable = text.chars().all(|it| ('\u{1}'..='\u{ffff}').contains(&it)) && !text.ends_with(' ');
        if !is_storable || !(1..=MAX_NAME_CHARS).contains(&text.chars().count()) {
            return Err(span.flaw("A column's name has 1 to 64 characters, no emoji, and no blank at its end."));
        }
        let others = self.present.iter().filter(|field| Some(field.place) != owner).map(|field| self.name(field));
        let mut taken = others.chain(self.address.map(|index| self.slots[index].column.name.as_str()));
        if taken.any(|name| same_identifier(name, text)) {
            return Err(span.flaw(format!("The table already has a column {text}.")));
        }
        Ok(())
    }

    pub fn rename(&mut self, place: Place, name: &Name) -> Checked<()> {
        self.check_new(name, Some(place))?;
        self.present.iter_mut().filter(|it| it.place == place).for_each(|field| field.name = Some(name.text.clone()));
        Ok(())
    }

    pub fn retain(&mut self, keeps: impl Fn(Place) -> bool) -> Result<(), &'static str> {
        self.present.retain(|field| keeps(field.place));
        if self.present.is_empty() { Err("This would leave the table without a column.") } else { Ok(()) }
    }

    /// The text columns, of which those that the script made get room for `factor` characters in place of each.
    pub fn lengthen_texts(&mut self, factor: usize) -> Result<Vec<Place>, String> {
        let mut places = Vec::new();
        for place in self.present.iter().map(|field| field.place) {
            match place {
                Place::Own(index) => {
                    let slot = &self.slots[index];
                    if slot.column.kind == ColumnType::Text && !slot.column.generated {
                        places.push(slot.kind().map(|_| place)?);
                    }
                }
                Place::Made(index) => {
                    if let Type::Text { longest } = &mut self.made[index] {
                        *longest = longest.saturating_mul(factor.max(1));
                        places.push(place);
                    }
                }
            }
        }
        Ok(places)
    }

    fn field(&self, place: Place) -> Option<&Field> {
        self.present.iter().find(|field| field.place == place)
    }

    /// `None` for one that was dropped again.
    pub fn made(&self) -> Vec<Option<Slot>> {
        let slot = |(index, kind): (usize, &Type)| Some(Slot::added(self.name(self.field(Place::Made(index))?), *kind));
        self.made.iter().enumerate().map(slot).collect()
    }

    pub fn dropped(&self) -> Vec<usize> {
        (0..self.slots.len()).filter(|&it| Some(it) != self.address && self.field(Place::Own(it)).is_none()).collect()
    }

    pub fn renamed(&self) -> Vec<(usize, String)> {
        let renamed = |field: &Field| match (field.place, &field.name) {
            (Place::Own(index), Some(name)) if *name != self.slots[index].column.name => Some((index, name.clone())),
            _ => None,
        };
        self.present.iter().filter_map(renamed).collect()
    }
}
