//! Checks that every variable is bound where it is used.

use crate::ast::{Block, Item, Source, Template, Test, Variable};

/// The place of the fault, and the reason.
type Checked = Result<(), (usize, String)>;

fn check<'a>(mut used: impl Iterator<Item = &'a Variable>, bound: &[&str]) -> Checked {
    let unbound = used.find(|variable| !bound.contains(&&*variable.name));
    unbound
        .map_or(Ok(()), |Variable { name, at }| Err((*at, format!("no pattern binds `${name}`"))))
}

pub(super) fn check_template<'a>(template: &'a Template, bound: &mut Vec<&'a str>) -> Checked {
    let terms =
        std::iter::once(&template.name).chain(template.attributes.iter().map(|(_, term)| term));
    check(
        terms
            .filter_map(|term| term.variable())
            .chain(template.identity.iter().flat_map(|(_, arguments)| arguments)),
        bound,
    )?;
    check_items(&template.items, bound)
}

fn check_items<'a>(items: &'a [Item], bound: &mut Vec<&'a str>) -> Checked {
    items.iter().try_for_each(|item| match item {
        Item::Element(template) => check_template(template, bound),
        Item::Term(term) => check(term.variable().into_iter(), bound),
        Item::Block(block) => check_block(block, bound),
    })
}

fn check_block<'a>(block: &'a Block, bound: &mut Vec<&'a str>) -> Checked {
    let outer = bound.len();
    for found in &block.matches {
        if let Source::Variable(Variable { name, at }) = &found.source
            && !bound.contains(&&**name)
        {
            return Err((*at, format!("`${name}` is used as a source before it is bound")));
        }
        bound.extend(found.pattern.variables().into_iter().map(|variable| &*variable.name));
    }
    check(
        block
            .tests
            .iter()
            .flat_map(Test::variables)
            .chain(block.order.iter().map(|(variable, _)| variable)),
        bound,
    )?;
    check_items(&block.items, bound)?;
    bound.truncate(outer);
    Ok(())
}
