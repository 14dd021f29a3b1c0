//! Row ids, each a type of its own so that they cannot be mixed up. They travel as JSON numbers.

/// Calls `$with!` on the list of id types, so that the store can bind and read them all.
#[macro_export]
macro_rules! with_id_types {
    ($with:ident) => {
        $with! {
            AccountId,
            BookmarkId,
            ChangeId,
            ChannelId,
            CredentialId,
            DeliveryId,
            GrantId,
            JobId,
            PeerId,
            SourceId,
            WatchId,
        }
    };
}

macro_rules! declare {
    ($($name:ident,)+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )+};
}

with_id_types!(declare);
