//! Finding the training file's columns in a later file.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::{Columns, Encoder, Field, Role};
use crate::data::{Parsed, Table, text};
use crate::error::DataError;

/// The training file's columns, and where each stands in a table. Every feature has a place.
pub(super) struct Matching<'a> {
    fields: Cow<'a, [Field]>,
    places: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    pub fn new(encoder: &'a Encoder, table: &Table) -> Parsed<Self> {
        let label = || Field { name: "label".into(), role: Role::Label };
        let (fields, has_header): (Cow<[Field]>, _) = match &encoder.columns {
            Columns::Listed { .. } if table.is_sparse() => return Err(DataError::NeedsColumns),
            Columns::Listed { fields, has_header } => (fields.into(), *has_header),
            Columns::Indexed { .. } if table.is_sparse() => {
                return Ok(Self { fields: vec![label()].into(), places: vec![Some(0)] });
            }
            Columns::Indexed { .. } if encoder.width() > table.names.len() => {
                let (expected, found) = (encoder.width() + 1, table.names.len());
                return Err(DataError::ColumnCount { expected, found });
            }
            Columns::Indexed { .. } => {
                let number = |name| Field { name, role: Role::Number { mean: None } };
                (encoder.feature_names().into_iter().map(number).chain([label()]).collect(), false)
            }
        };
        let places = match table.has_header.then(|| by_name(&fields, table)) {
            Some(named) if has_header || named.is_ok() => named?,
            _ => by_position(&fields, table)?,
        };
        let matching = Self { fields, places };
        // A few rows of words are too little for the reader to tell a header from data.
        let names_a_category = |(place, field): (usize, &Field)| match &field.role {
            Role::Text { categories, .. } => {
                let key = text::fold(&table.names[place]);
                key != text::fold(&field.name) && categories.iter().any(|known| known.key == key)
            }
            _ => false,
        };
        if table.has_header && matching.features().any(names_a_category) {
            return Err(DataError::HeaderOrData);
        }
        Ok(matching)
    }

    /// The place of the column that has `role`.
    pub fn place(&self, role: &Role) -> Option<usize> {
        self.places[self.fields.iter().position(|field| field.role == *role)?]
    }

    /// The columns that give features, each after its place.
    pub fn features(&self) -> impl Iterator<Item = (usize, &Field)> {
        let used =
            self.places.iter().zip(&*self.fields).filter(|(_, field)| field.role.width() > 0);
        used.filter_map(|(place, field)| Some(((*place)?, field)))
    }
}

fn by_name(fields: &[Field], table: &Table) -> Parsed<Vec<Option<usize>>> {
    let mut free: HashMap<&str, usize> = table.names.iter().map(String::as_str).zip(0..).collect();
    let mut places: Vec<_> = fields.iter().map(|field| free.remove(&*field.name)).collect();
    if places.contains(&None) {
        // Another case or spacing will do, if only one column has it.
        let mut folded = HashMap::new();
        for (name, place) in free {
            folded
                .entry(text::fold_name(name))
                .and_modify(|place| *place = None)
                .or_insert(Some(place));
        }
        for (field, place) in fields.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            *place = folded.remove(&text::fold_name(&field.name)).flatten();
            if place.is_none() && field.role.width() > 0 {
                let (name, known) = (field.name.clone(), text::listing(&table.names));
                return Err(DataError::ColumnAbsent { name, known });
            }
        }
    }
    // An array's label has no name of its own: it is called `label`, or is the only column left.
    if let [.., Field { name, role: Role::Label }] = fields
        && name.is_empty()
    {
        let taken: HashSet<_> = places.iter().flatten().copied().collect();
        let columns = usize::from(table.has_row_names())..table.names.len();
        let left: Vec<usize> = columns.filter(|place| !taken.contains(place)).collect();
        places[fields.len() - 1] = match left[..] {
            [only] => Some(only),
            _ => left.into_iter().find(|&place| text::fold(&table.names[place]) == "label"),
        };
    }
    Ok(places)
}

/// The table has all the training columns, all but the label, or the features alone.
fn by_position(fields: &[Field], table: &Table) -> Parsed<Vec<Option<usize>>> {
    let selections: [fn(&Role) -> bool; 3] =
        [|_| true, |role| *role != Role::Label, |role| role.width() > 0];
    let columns = usize::from(table.has_row_names())..table.names.len();
    let fits = |present: &fn(&Role) -> bool| {
        fields.iter().filter(|field| present(&field.role)).count() == columns.len()
    };
    let mismatch = DataError::ColumnCount { expected: fields.len(), found: columns.len() };
    let present = selections.into_iter().find(fits).ok_or(mismatch)?;
    let mut columns = columns;
    Ok(fields.iter().map(|field| present(&field.role).then(|| columns.next()).flatten()).collect())
}
