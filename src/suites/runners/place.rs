//! Where in a script a suite is started.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recognize;
use crate::scripts::{Leg, Script};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    pub legs: Arc<[Leg]>,
    /// Indexes into `legs`. A script may start a suite again after it has set something up in another way.
    pub turns: Vec<usize>,
    /// The script of a `package.json` whose legs these are, if they are all of one.
    pub script: Option<Script>,
}

impl Place {
    /// One leg without its script.
    pub(super) fn alone(leg: Leg) -> Self {
        Self { legs: [leg].into(), turns: vec![0], script: None }
    }

    /// The first that starts the suite.
    pub(crate) fn leg(&self) -> &Leg {
        &self.legs[self.turns[0]]
    }

    /// The place of each distinct leg, with the legs that repeat it.
    pub(super) fn each(&self) -> impl Iterator<Item = Self> {
        let mut distinct = Vec::<(_, Self)>::new();
        for (turn, leg) in self.legs.iter().enumerate() {
            let start = recognize(leg).ok_or((&leg.folder, &leg.text));
            match distinct.iter_mut().find(|(known, _)| *known == start) {
                Some((_, place)) => place.turns.push(turn),
                None => distinct.push((start, Self { turns: vec![turn], ..self.clone() })),
            }
        }
        distinct.into_iter().map(|(_, place)| place)
    }
}
