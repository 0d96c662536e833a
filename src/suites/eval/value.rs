//! What an expression may be, and the questions that runners ask of it.

use std::cell::RefCell;
use std::rc::Rc;

use super::ir::{Function, Name};

const MAX_VARIANTS: usize = 64;

#[derive(Clone, Default)]
pub(crate) enum Value {
    /// `null` too.
    #[default]
    Undefined,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    /// Source and flags.
    Regex(Rc<str>, Rc<str>),
    /// An element that may be undefined may be absent; an unknown one stands for any number of them.
    Array(Rc<RefCell<Vec<Value>>>),
    Object(Rc<RefCell<Object>>),
    Function(Closure),
    /// Something of a package or the platform, by its dotted name: `path.join`.
    External(Rc<str>),
    /// One of these, none of which is an `Either`.
    Either(Rc<[Value]>),
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Closure {
    pub(super) function: Rc<Function>,
    pub(super) scope: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Object {
    pub fields: Vec<(Name, Value)>,
    /// It may have more fields.
    pub open: bool,
}

impl Object {
    pub(super) fn get(&self, key: &str) -> Value {
        let absent = if self.open { Value::Unknown } else { Value::Undefined };
        self.fields.iter().find(|(name, _)| **name == *key).map_or(absent, |(_, value)| value.clone())
    }

    /// An assignment that is not `certain` adds a possibility.
    pub(crate) fn set(&mut self, key: &str, value: Value, certain: bool) {
        let value = if certain { value } else { Value::either([self.get(key), value]) };
        match self.fields.iter_mut().find(|(name, _)| **name == *key) {
            Some((_, field)) => *field = value,
            None => self.fields.push((key.into(), value)),
        }
    }

    /// Notes that fields were written whose names are not known.
    pub(super) fn blur(&mut self) {
        self.open = true;
        for (_, value) in &mut self.fields {
            *value = Value::either([value.clone(), Value::Unknown]);
        }
    }

    /// `{ ...self, ...source }`
    pub(crate) fn spread(&mut self, source: &Value, certain: bool) {
        let objects = source.objects();
        if source.variants().iter().any(Value::is_unreadable) || objects.iter().any(|object| object.open) {
            self.blur();
        }
        // `{ ...aliases, [name]: path }` is often built up one field at a time.
        if let ([only], [_]) = (&objects[..], source.variants())
            && certain
            && self.fields.is_empty()
            && !self.open
        {
            return self.fields.clone_from(&only.fields);
        }
        let mut seen = Vec::new();
        for (key, _) in objects.iter().flat_map(|object| &object.fields) {
            if objects.len() > 1 && seen.contains(&key) {
                continue;
            }
            seen.push(key);
            let holders = objects.iter().filter_map(|object| object.fields.iter().find(|(name, _)| name == key));
            let values: Vec<_> = holders.map(|(_, value)| value.clone()).collect();
            let everywhere = values.len() == source.variants().len();
            self.set(key, Value::either(values), certain && everywhere);
        }
    }
}

/// A setting that holds one thing or a list of them.
#[derive(Default)]
pub(crate) struct List {
    /// Each with whether it is there in every run.
    pub items: Vec<(Value, bool)>,
    /// There may be more.
    pub unreadable: bool,
    /// The runner's default may apply: the setting may be absent, or it names the default.
    pub defaults: bool,
    /// The runner's default surely applies.
    pub surely_defaults: bool,
}

impl List {
    /// Every string that may be in it.
    pub(crate) fn texts(&self) -> Vec<String> {
        self.items.iter().filter_map(|(item, _)| Some(item.as_text()?.to_owned())).collect()
    }

    /// The strings that are in it in every run: the only ones that may narrow a selection.
    pub(crate) fn certain_texts(&self) -> Vec<String> {
        let certain = self.items.iter().filter(|(_, certain)| *certain);
        certain.filter_map(|(item, _)| Some(item.as_text()?.to_owned())).collect()
    }
}

impl Value {
    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let mut variants = Vec::<Self>::new();
        for value in values {
            for variant in value.variants() {
                if !variants.iter().any(|known| known.is_same(variant)) {
                    variants.push(if variants.len() < MAX_VARIANTS { variant.clone() } else { Self::Unknown });
                    variants.truncate(MAX_VARIANTS + 1);
                }
            }
        }
        if variants.len() > 1 { Self::Either(variants.into()) } else { variants.pop().unwrap_or_default() }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undefined, Self::Undefined) | (Self::Unknown, Self::Unknown) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::External(a), Self::External(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => Rc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub(crate) fn variants(&self) -> &[Self] {
        match self {
            Self::Either(variants) => variants,
            single => std::slice::from_ref(single),
        }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined)
    }

    /// A runner's own default, such as `configDefaults.exclude`.
    pub(super) fn is_runner_default(&self) -> bool {
        const NAMES: [&str; 4] = [".configDefaults", ".defaultInclude", ".defaultExclude", "jest-config.defaults"];
        matches!(self, Self::External(name) if NAMES.iter().any(|known| name.contains(known)))
    }

    pub(crate) fn is_unreadable(&self) -> bool {
        matches!(self, Self::Unknown | Self::External(_) | Self::Function(_)) && !self.is_runner_default()
    }

    /// `None` if it may be either.
    pub(crate) fn truth(&self) -> Option<bool> {
        match self {
            Self::Undefined => Some(false),
            Self::Bool(value) => Some(*value),
            Self::Number(value) => Some(*value != 0.0),
            Self::Text(text) => Some(!text.is_empty()),
            Self::Regex(..) | Self::Array(_) | Self::Object(_) | Self::Function(_) => Some(true),
            Self::Either(variants) => {
                variants[0].truth().filter(|&first| variants.iter().all(|v| v.truth() == Some(first)))
            }
            Self::External(_) | Self::Unknown => None,
        }
    }

    pub(crate) fn may_be_true(&self) -> bool {
        self.truth() != Some(false)
    }

    /// A copy of each object that it may be.
    pub(crate) fn objects(&self) -> Vec<Object> {
        let copy =
            |variant: &Self| if let Self::Object(object) = variant { Some(object.borrow().clone()) } else { None };
        self.variants().iter().filter_map(copy).collect()
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        Self::either(self.variants().iter().map(|variant| match variant {
            Self::Object(object) => object.borrow().get(key),
            Self::Array(items) => {
                let items = items.borrow();
                let settled = |end: usize| items.iter().take(end).all(Self::is_one_element);
                match key.parse::<usize>() {
                    Ok(index) if settled(index) => items.get(index).cloned().unwrap_or_default(),
                    _ if key == "length" && settled(items.len()) => Self::Number(items.len() as f64),
                    _ => Self::Unknown,
                }
            }
            // A URL is kept as its text.
            Self::Text(url) if key == "pathname" => Self::text(url.trim_start_matches("file://")),
            Self::Text(_) if key == "href" => variant.clone(),
            Self::External(name) if name.len() + key.len() < 200 => super::builtins::external_member(name, key),
            Self::Undefined | Self::Bool(_) => Self::Undefined,
            _ => Self::Unknown,
        }))
    }

    /// `self ?? default`
    pub(crate) fn or(&self, default: &Self) -> Self {
        Self::either(self.variants().iter().map(|it| if it.is_undefined() { default.clone() } else { it.clone() }))
    }

    /// Follows dotted keys.
    pub(crate) fn at(&self, keys: &str) -> Self {
        keys.split('.').fold(self.clone(), |value, key| value.get(key))
    }

    /// As an element of an array: whether it is exactly one.
    pub(super) fn is_one_element(&self) -> bool {
        match self {
            Self::Either(variants) => {
                !variants.iter().any(|variant| matches!(variant, Self::Undefined | Self::Unknown))
            }
            other => !matches!(other, Self::Unknown) && !other.is_runner_default(),
        }
    }

    /// The elements that spreading it gives.
    pub(crate) fn elements(&self) -> Vec<Self> {
        let of = |variant: &Self| match variant {
            Self::Array(items) => items.borrow().clone(),
            Self::Undefined | Self::Bool(_) => Vec::new(),
            default if default.is_runner_default() => vec![default.clone()],
            _ => vec![Self::Unknown],
        };
        let lists: Vec<_> = self.variants().iter().map(of).collect();
        let [first, others @ ..] = &lists[..] else { return Vec::new() };
        let shared = |item: &Self| lists.iter().all(|list| list.iter().take(256).any(|other| other.is_same(item)));
        let optional = |item: &Self| Self::either([item.clone(), Self::Undefined]);
        let kept =
            first.iter().map(|item| if others.is_empty() || shared(item) { item.clone() } else { optional(item) });
        kept.chain(others.iter().flatten().filter(|item| !shared(item)).map(optional)).collect()
    }

    pub(crate) fn list(&self) -> List {
        let is_absent = |value: &Self| value.is_undefined() || value.is_runner_default();
        let mut list = List {
            defaults: self.variants().iter().any(is_absent),
            surely_defaults: self.variants().iter().all(is_absent),
            ..List::default()
        };
        let is_array = |variant: &Self| matches!(variant, Self::Array(_));
        let elements = match self.variants().iter().all(is_array) {
            true => self.elements(),
            false => {
                let each =
                    self.variants().iter().flat_map(|v| if is_array(v) { v.elements() } else { vec![v.clone()] });
                let alone = self.variants().len() == 1;
                each.map(|item| if alone { item } else { Self::either([item, Self::Undefined]) }).collect()
            }
        };
        for element in &elements {
            let certain = element.variants().len() == 1;
            for item in element.variants() {
                match item {
                    Self::Undefined | Self::Bool(_) => {}
                    _ if item.is_runner_default() => {
                        (list.defaults, list.surely_defaults) = (true, list.surely_defaults || certain)
                    }
                    Self::Unknown | Self::External(_) => list.unreadable = true,
                    _ if list.items.iter().rev().take(256).any(|(known, _)| known.is_same(item)) => {}
                    _ => list.items.push((item.clone(), certain)),
                }
            }
        }
        list
    }
}
