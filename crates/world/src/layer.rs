//! Layers, and which of them someone may read.

use model::id::{AccountId, GrantId};
use model::{Caller, Event};
use store::events::Audience;
use store::{Bind, Tx, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layer {
    Commons,
    Account(AccountId),
    /// The copy of some places that a share link shows.
    Grant(GrantId),
}

impl Layer {
    pub(crate) fn number(self) -> i64 {
        match self {
            Self::Commons => 0,
            Self::Account(account) => account.0,
            Self::Grant(grant) => -grant.0,
        }
    }

    /// The condition for an observation `o` to show in this layer, which is bound as `$1`.
    pub(crate) fn shows(self) -> &'static str {
        match self {
            Self::Commons => "(o.layer = $1 OR o.exposure = 2)",
            _ => "o.layer = $1",
        }
    }

    /// The condition for a row `n` of `host_names` to have an observation behind it still.
    pub(crate) fn backs_name(self) -> String {
        let shows = self.shows();
        format!(
            "(EXISTS (SELECT 1 FROM observations o WHERE o.lot = n.lot AND o.name = n.name AND {shows})
              OR (n.name LIKE '%:%' AND EXISTS (SELECT 1 FROM observations o
                  WHERE o.lot = n.lot AND o.ipv6 = n.name AND {shows})))"
        )
    }

    pub(crate) fn announce_change(self, tx: &mut Tx) {
        match self {
            Self::Commons => tx.emit(Audience::Everyone, Event::WorldChanged { commons: true }),
            Self::Account(account) => tx.emit(account, Event::WorldChanged { commons: false }),
            Self::Grant(_) => {}
        }
    }
}

impl Bind for Layer {
    const NULL: Value = Value::Integer(None);
    fn value(&self) -> Value {
        self.number().value()
    }
}

/// Someone reading the map: the commons, their own layer, and what a grant in their link shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Viewer {
    pub(crate) account: Option<AccountId>,
    pub(crate) grant: Option<GrantId>,
}

impl From<&Caller> for Viewer {
    fn from(caller: &Caller) -> Self {
        Self { account: caller.person_id(), grant: None }
    }
}

impl Viewer {
    /// The condition for this viewer to see an observation `o`, with [`Self::numbers`] as `$1`, `$2`.
    pub(crate) const SEES: &str = "(o.exposure = 2 OR o.layer = $1 OR o.layer = $2)";

    /// An absent layer reads as the commons, which adds nothing.
    pub(crate) fn numbers(self) -> [Layer; 2] {
        [self.account.map(Layer::Account), self.grant.map(Layer::Grant)]
            .map(|layer| layer.unwrap_or(Layer::Commons))
    }

    pub(crate) fn personal_layers(self) -> impl Iterator<Item = Layer> {
        self.numbers().into_iter().filter(|layer| *layer != Layer::Commons)
    }

    pub(crate) fn layers(self) -> impl Iterator<Item = Layer> {
        self.personal_layers().chain([Layer::Commons])
    }
}
