//! How the columns of a file become features and targets, learned once and saved with a model.

mod apply;
mod fit;
mod label;
mod matching;
mod tally;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::label::Classes;
use super::Limit;
use super::{Column, Note, text};
use crate::error::{DataError, Error, Result};

/// Which columns are not features.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roles {
    /// The label. By default, the last column that has no other role.
    pub label: Option<Column>,
    /// What the label holds.
    pub label_kind: LabelKind,
    /// The rows' weights.
    pub weights: Option<Column>,
    /// Columns to leave out.
    pub ignore: Vec<Column>,
}

/// What a label holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LabelKind {
    /// Classes, as words or numbers.
    #[default]
    Classes,
    /// A number, for regression.
    Number,
}

/// Turns a [`Table`](super::Table) into features and targets, as it learned to on training rows.
///
/// Numbers pass through, text becomes indicators, and a missing value takes the training mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Encoder {
    columns: Columns,
    /// None for regression.
    classes: Option<Classes>,
    notes: Vec<Note>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Columns {
    /// Every column of the training file, in its order.
    Listed { has_header: bool, fields: Vec<Field> },
    /// Features that have only a number, from `first` on.
    Indexed { first: u32, count: u32 },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Field {
    name: String,
    role: Role,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    /// A feature. Without a mean, it may not be missing.
    Number {
        mean: Option<f64>,
    },
    /// Indicators. If some `rare` categories have none, an unknown text counts as one of those.
    Text {
        categories: Vec<Category>,
        rare: bool,
    },
    Label,
    Weights,
    Unused,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Category {
    name: String,
    key: String,
    /// Of the training weight, which is the mean of its indicator.
    share: f64,
}

impl Role {
    /// The categories that have an indicator: of just two, the second.
    fn indicated(&self) -> &[Category] {
        match self {
            Self::Text { categories, rare: false } if categories.len() == 2 => &categories[1..],
            Self::Text { categories, .. } => categories,
            _ => &[],
        }
    }

    /// The number of features that the column gives.
    fn width(&self) -> usize {
        if matches!(self, Self::Number { .. }) { 1 } else { self.indicated().len() }
    }
}

impl Encoder {
    /// The encoder of a model fitted on an array with these columns. The classes stand in the
    /// order of their targets 0, 1, …; regression has none.
    pub fn named(features: Vec<String>, classes: Option<Vec<String>>) -> Result<Self> {
        let number = |name| Field { name, role: Role::Number { mean: None } };
        let label = Field { name: String::new(), role: Role::Label };
        let fields = features.into_iter().map(number).chain([label]).collect();
        Self::of_array(Columns::Listed { has_header: true, fields }, classes)
    }

    /// The same for an array whose columns have no names. They are numbered from one.
    pub fn numbered(features: usize, classes: Option<Vec<String>>) -> Result<Self> {
        Limit::SparseIndex.check(features)?;
        Self::of_array(Columns::Indexed { first: 1, count: features as u32 }, classes)
    }

    /// The same encoder, which looks for the label in the column called `name`.
    pub fn with_label(mut self, name: &str) -> Self {
        if let Columns::Listed { fields, .. } = &mut self.columns
            && let Some(label) = fields.iter_mut().find(|field| field.role == Role::Label)
        {
            label.name = name.into();
        }
        self
    }

    fn of_array(columns: Columns, classes: Option<Vec<String>>) -> Result<Self> {
        Limit::Classes.check(classes.as_ref().map_or(0, Vec::len))?;
        let encoder = Self { columns, classes: classes.map(Classes::named), notes: Vec::new() };
        if encoder.width() == 0 { Err(DataError::NoFeatures.into()) } else { Ok(encoder) }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        match &self.columns {
            Columns::Listed { fields, .. } => fields.iter().map(|field| field.role.width()).sum(),
            Columns::Indexed { count, .. } => *count as usize,
        }
    }

    /// Each feature's name: its column's, `column=category`, or its LIBSVM index.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |Field { name, role }: &Field| match role {
            Role::Number { .. } => vec![name.clone()],
            _ => role.indicated().iter().map(|kind| format!("{name}={}", kind.name)).collect(),
        };
        match &self.columns {
            Columns::Listed { fields, .. } => fields.iter().flat_map(names).collect(),
            &Columns::Indexed { first, count } => {
                (first..first + count).map(|index| index.to_string()).collect()
            }
        }
    }

    /// The name of the label's column.
    pub fn label_name(&self) -> &str {
        let mut named = self.fields().iter().filter(|field| !field.name.is_empty());
        named.find(|field| field.role == Role::Label).map_or("label", |label| &label.name)
    }

    /// The classes as the user wrote them, in the order of their targets 0, 1, …: sorted, and
    /// numerically if all are numbers. Regression has none.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_ref().map(|classes| &classes.names[..])
    }

    /// What was done to the training file and to each of its columns.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether some features are indicators, which [`decode`](Self::decode) has to round.
    pub fn has_indicators(&self) -> bool {
        self.fields().iter().any(|field| matches!(field.role, Role::Text { .. }))
    }

    /// The names of the user's columns that give features: the header for decoded rows.
    pub fn column_names(&self) -> Vec<String> {
        let used = self.fields().iter().filter(|field| field.role.width() > 0);
        match self.columns {
            Columns::Listed { .. } => used.map(|field| field.name.clone()).collect(),
            Columns::Indexed { .. } => self.feature_names(),
        }
    }

    /// A row of unscaled features as cells of the user's own columns. Numbers are exact, and
    /// indicators give the nearest category.
    pub fn decode(&self, features: &[f64]) -> Result<Vec<String>> {
        if features.len() != self.width() {
            return Err(Error::Width { expected: self.width(), found: features.len() });
        }
        let (mut cells, mut rest) = (Vec::new(), features);
        for Field { role, .. } in self.fields().iter().filter(|field| field.role.width() > 0) {
            let (values, later) = rest.split_at(role.width());
            rest = later;
            let largest = (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
            cells.push(match role {
                Role::Text { categories, .. } if categories.len() > values.len() => {
                    categories[usize::from(values[0] > 0.5)].name.clone()
                }
                Role::Text { rare: true, .. } if values.iter().all(|&x| x < 0.5) => {
                    "(other)".into()
                }
                Role::Text { categories, .. } => categories[largest.unwrap_or(0)].name.clone(),
                _ => text::spell(values[0]),
            });
        }
        cells.extend(rest.iter().map(|&value| text::spell(value)));
        Ok(cells)
    }

    fn fields(&self) -> &[Field] {
        match &self.columns {
            Columns::Listed { fields, .. } => fields,
            Columns::Indexed { .. } => &[],
        }
    }

    /// Whether the rest of the code may rely on a value that came from a file.
    fn is_sound(&self) -> bool {
        let sound_role = |field: &Field| match &field.role {
            Role::Number { mean } => mean.is_none_or(f64::is_finite),
            Role::Text { categories, .. } => {
                !categories.is_empty() && categories.iter().all(|kind| kind.share.is_finite())
            }
            _ => true,
        };
        let columns = match &self.columns {
            Columns::Listed { fields, .. } => {
                fields.iter().all(sound_role)
                    && fields.iter().filter(|field| field.role == Role::Label).count() == 1
            }
            &Columns::Indexed { first, count } => {
                first <= 1 && u64::from(count) <= Limit::SparseIndex.value() + 1
            }
        };
        columns && self.width() > 0 && self.classes.as_ref().is_none_or(Classes::is_sound)
    }
}

impl Serialize for Encoder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Encoder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let sound = Some(Self::deserialize(deserializer)?).filter(Self::is_sound);
        sound.ok_or_else(|| serde::de::Error::custom(DataError::DamagedEncoder))
    }
}
