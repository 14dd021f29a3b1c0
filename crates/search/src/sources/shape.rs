//! A document's outline: each element and attribute name once, where it occurs.

use xmlql::Element;

const ELEMENTS_LOOKED_AT: usize = 20_000;
const MOST_LINES: usize = 120;

#[derive(Default)]
struct Shape<'a> {
    name: &'a str,
    attributes: Vec<&'a str>,
    children: Vec<Shape<'a>>,
}

impl<'a> Shape<'a> {
    fn add(&mut self, element: Element<'a>, budget: &mut usize) {
        let new = Vec::from_iter(
            element
                .attributes()
                .map(|(name, _)| name)
                .filter(|name| !self.attributes.contains(name))
                .take(MOST_LINES),
        );
        self.attributes
            .extend(new.into_iter().take(MOST_LINES.saturating_sub(self.attributes.len())));
        for child in element.children() {
            let Some(left) = budget.checked_sub(1).filter(|_| self.children.len() < MOST_LINES)
            else {
                return;
            };
            *budget = left;
            let known =
                self.children.iter().position(|known| known.name == child.name()).unwrap_or_else(
                    || {
                        self.children.push(Self { name: child.name(), ..Self::default() });
                        self.children.len() - 1
                    },
                );
            self.children[known].add(child, budget);
        }
    }

    fn lines(&self, depth: usize, out: &mut Vec<String>) {
        out.push(format!(
            "{}<{}>",
            "  ".repeat(depth),
            [&[self.name], &self.attributes[..]].concat().join(" ")
        ));
        self.children.iter().for_each(|child| child.lines(depth + 1, out));
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        self.lines(0, &mut lines);
        lines[..lines.len().min(MOST_LINES)].join("\n")
    }
}

pub(super) fn outline(root: Element) -> String {
    let mut shape = Shape { name: root.name(), ..Shape::default() };
    shape.add(root, &mut { ELEMENTS_LOOKED_AT });
    shape.text()
}

pub(super) fn of_records(root: &str, record: &str, fields: &[&str]) -> String {
    let named = |name, children| Shape { name, attributes: Vec::new(), children };
    named(root, vec![named(record, fields.iter().map(|field| named(field, Vec::new())).collect())])
        .text()
}
