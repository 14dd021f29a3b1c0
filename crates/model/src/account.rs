//! Who is calling, and the credentials they hold.

use serde::{Deserialize, Serialize};

use crate::{Problem, Timestamp};

use crate::id::{AccountId, CredentialId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    Member,
    /// Another server. It has no layer or watches, and cannot sign in to the page.
    Peer,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Account {
    pub id: AccountId,
    pub name: String,
    pub role: Role,
    pub has_password: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caller {
    #[default]
    Guest,
    Account(Account),
}

impl Caller {
    /// The owner or a member.
    pub fn person(&self) -> Result<&Account, Problem> {
        match self {
            Self::Guest => Err(Problem::Unauthenticated("Sign in to do this.".into())),
            Self::Account(account) if account.role == Role::Peer => {
                Err(Problem::Forbidden("A peer's token cannot do this.".into()))
            }
            Self::Account(account) => Ok(account),
        }
    }

    pub fn owner(&self) -> Result<&Account, Problem> {
        match self.person()? {
            account if account.role == Role::Owner => Ok(account),
            _ => Err(Problem::Forbidden("Only the owner of this server can do this.".into())),
        }
    }

    pub fn is_peer(&self) -> bool {
        matches!(self, Self::Account(account) if account.role == Role::Peer)
    }

    pub fn person_id(&self) -> Option<AccountId> {
        self.person().ok().map(|account| account.id)
    }
}

/// An API token or an open invitation, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Credential {
    pub id: CredentialId,
    pub label: String,
    pub created_at: Timestamp,
    pub last_used_at: Option<Timestamp>,
}

/// Shown once, when it is made. Only its hash is stored.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
