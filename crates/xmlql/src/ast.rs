//! A parsed query. Each `at` is a byte offset in its source, for errors.

pub struct Query {
    pub(crate) source: String,
    /// The answer's root, which is `<results>` around one block unless the query gives its own.
    pub(crate) root: Template,
}

pub(crate) struct Block {
    pub at: usize,
    pub matches: Vec<Match>,
    /// All must hold.
    pub tests: Vec<Test>,
    pub order: Vec<(Variable, bool)>,
    pub items: Vec<Item>,
}

pub(crate) struct Match {
    pub pattern: Pattern,
    pub source: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    Document(String),
    Variable(Variable),
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub at: usize,
}

#[derive(Clone)]
pub(crate) enum Term {
    Variable(Variable),
    Literal(String),
}

pub(crate) struct Pattern {
    pub path: Path,
    /// What the element's name and attributes must be, or are bound to.
    pub before: Vec<(Aspect, Term)>,
    pub children: Vec<Pattern>,
    /// Likewise for its body and captures, which are written after any child patterns.
    pub after: Vec<(Aspect, Term)>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Aspect {
    Name,
    Attribute(String),
    Content,
    Element,
}

pub(crate) enum Path {
    Name(String),
    Any,
    Sequence(Vec<Path>),
    Choice(Vec<Path>),
    Repeat { path: Box<Path>, optional: bool, many: bool },
}

pub(crate) enum Test {
    Compare(Term, Comparison, Term),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Contains,
}

pub(crate) enum Item {
    Element(Template),
    Term(Term),
    Block(Block),
}

pub(crate) struct Template {
    pub name: Term,
    pub attributes: Vec<(String, Term)>,
    /// The Skolem function and its arguments.
    pub identity: Option<(String, Vec<Variable>)>,
    pub items: Vec<Item>,
}

impl Term {
    pub fn variable(&self) -> Option<&Variable> {
        match self {
            Self::Variable(variable) => Some(variable),
            Self::Literal(_) => None,
        }
    }
}

impl Pattern {
    /// In the order written, with repeats.
    pub fn variables(&self) -> Vec<&Variable> {
        fn own(terms: &[(Aspect, Term)]) -> impl Iterator<Item = &Variable> {
            terms.iter().filter_map(|(_, term)| term.variable())
        }
        own(&self.before)
            .chain(self.children.iter().flat_map(Self::variables))
            .chain(own(&self.after))
            .collect()
    }
}

impl Test {
    pub fn variables(&self) -> Vec<&Variable> {
        match self {
            Self::Compare(left, _, right) => {
                left.variable().into_iter().chain(right.variable()).collect()
            }
            Self::Not(test) => test.variables(),
            Self::All(tests) | Self::Any(tests) => tests.iter().flat_map(Self::variables).collect(),
        }
    }
}

/// The blocks among these items that are in no other block.
pub(crate) fn outermost_blocks(items: &[Item]) -> Vec<&Block> {
    let blocks = items.iter().flat_map(|item| match item {
        Item::Element(template) => outermost_blocks(&template.items),
        Item::Block(block) => vec![block],
        Item::Term(_) => Vec::new(),
    });
    blocks.collect()
}

impl Block {
    /// Once for each pattern that looks in it, here or in a nested block.
    pub fn documents(&self) -> Vec<&str> {
        let own = self.matches.iter().filter_map(|found| match &found.source {
            Source::Document(name) => Some(&**name),
            Source::Variable(_) => None,
        });
        own.chain(outermost_blocks(&self.items).into_iter().flat_map(Self::documents)).collect()
    }
}

impl Query {
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The names of the documents that it reads, each once.
    pub fn documents(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            outermost_blocks(&self.root.items).into_iter().flat_map(Block::documents).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The documents of each outermost block that reads more than one, or one twice. Such a block
    /// is answered rightly only by an engine that has all of them to itself.
    pub fn joins(&self) -> Vec<Vec<&str>> {
        outermost_blocks(&self.root.items)
            .into_iter()
            .map(Block::documents)
            .filter(|names| names.len() > 1)
            .collect()
    }
}
