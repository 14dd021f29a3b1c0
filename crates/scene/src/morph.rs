//! Eases a change of detail: the new boxes rise among the old, which then sink as their ground fades.

use std::rc::Rc;

use crate::patch::{Form, Patch};

const RISE_MS: f64 = 140.0;

#[derive(Default)]
pub(crate) struct Morph {
    /// What the plan last asked for.
    planned: Vec<Rc<Patch>>,
    /// Each with the time since it was replaced.
    leaving: Vec<(Rc<Patch>, f64)>,
}

/// Whether the two draw the same ground at different detail.
fn replaces(new: &Patch, old: &Patch) -> bool {
    let family = |patch: &Patch| (patch.form == Form::Relief, patch.form == Form::Paths);
    family(new) == family(old)
        && new.cell_length != old.cell_length
        && (new.holds(old.origin()) || old.holds(new.origin()))
}

impl Morph {
    /// Takes the patches of a new plan.
    pub(crate) fn follow(&mut self, planned: &[Rc<Patch>]) {
        let is_in = |patches: &[Rc<Patch>], patch| patches.iter().any(|p| Rc::ptr_eq(p, patch));
        let gone: Vec<_> = self.planned.iter().filter(|old| !is_in(planned, old)).collect();
        let come: Vec<_> = planned.iter().filter(|new| !is_in(&self.planned, new)).collect();
        self.leaving.retain(|(old, _)| !planned.iter().any(|new| Rc::ptr_eq(new, old)));
        for new in &come {
            new.growth.set(if gone.iter().any(|old| replaces(new, old)) { 0.0 } else { 1.0 });
        }
        let replaced = gone.into_iter().filter(|old| come.iter().any(|new| replaces(new, old)));
        self.leaving.extend(replaced.map(|old| (old.clone(), 0.0)));
        self.planned = planned.to_vec();
    }

    pub(crate) fn advance(&mut self, step_ms: f64) {
        for patch in &self.planned {
            patch.growth.set((patch.growth.get() + step_ms / RISE_MS).min(1.0));
        }
        self.leaving.retain_mut(|(patch, age_ms)| {
            *age_ms += step_ms;
            patch.growth.set(patch.growth.get().min(2.0 - *age_ms / RISE_MS));
            patch.growth.get() > 0.0
        });
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.leaving.is_empty() || self.planned.iter().any(|patch| patch.growth.get() < 1.0)
    }

    pub(crate) fn leaving(&self) -> impl Iterator<Item = &Rc<Patch>> {
        self.leaving.iter().map(|(patch, _)| patch)
    }

    /// With the opacity that is left of each, in the order to draw them in: the oldest on top.
    pub(crate) fn fading(&self) -> impl Iterator<Item = (&Rc<Patch>, f64)> {
        self.leaving.iter().rev().map(|(patch, age_ms)| (patch, 1.0 - age_ms / (2.0 * RISE_MS)))
    }
}
