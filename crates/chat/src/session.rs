//! One connection's stay in chat, and all that it can do. The page and IRC both go through this.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use accounts::Proof;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use model::chat::{Happening, Message, Speaker, Tone};
use model::id::AccountId;
use model::{Caller, Problem, Timestamp};
use store::{Json, sql};

use crate::hub::{Member, Outlet};
use crate::names::{self, GUEST_MARK, TEXT_LIMIT_CHARS, is_room};
use crate::{Chat, announce};

pub(crate) const MOST_ROOMS: usize = 50;
const MOST_GUESTS_FROM_ONE_ADDRESS: usize = 50;
const HISTORY: usize = 100;
const TOPIC_LIMIT_CHARS: usize = 80;
const COMMANDS: Quota =
    Quota::per_second(NonZeroU32::new(10).unwrap()).allow_burst(NonZeroU32::new(100).unwrap());

#[derive(Clone)]
pub(crate) struct Credentials {
    pub account: Option<AccountId>,
    pub proof: Option<Proof>,
    /// Whose direct messages it gets.
    pub party: String,
    /// Whom sanctions and the flood limit fall on.
    pub subject: String,
}

pub(crate) fn party_of(account: AccountId) -> String {
    format!("a{account}")
}

/// Dropping it leaves every room.
pub(crate) struct Session {
    chat: Chat,
    id: i64,
    pub speaker: Speaker,
    credentials: Credentials,
    commands: DefaultDirectRateLimiter,
}

impl Chat {
    /// Without a `nick`, an account goes by its own name.
    pub(crate) async fn enter(
        &self,
        proof: Option<Proof>,
        nick: Option<&str>,
        from: IpAddr,
        outlet: Arc<dyn Outlet>,
    ) -> Result<Session, Problem> {
        let account = match &proof {
            Some(proof) => {
                let unknown =
                    || Problem::Unauthenticated("This token is unknown or was revoked.".into());
                Some(
                    Caller::Account(self.accounts.authenticate(proof).await?.ok_or_else(unknown)?)
                        .person()?
                        .clone(),
                )
            }
            None => None,
        };
        let random = accounts::random_secret().0;
        let party = account.as_ref().map_or(format!("g{random}"), |account| party_of(account.id));
        let subject =
            if account.is_some() { party.clone() } else { from.to_canonical().to_string() };
        let credentials = Credentials {
            account: account.as_ref().map(|account| account.id),
            proof,
            party,
            subject,
        };
        self.check_welcome(&credentials).await?;
        let own_name = account.map(|account| account.name);
        let nick =
            self.claimable(nick.or(own_name.as_deref()).unwrap_or_default(), &credentials).await?;
        let speaker = Speaker { name: own_name.unwrap_or(nick.clone()), nick };

        self.hub.opened().await;
        // Random, so that it is no other process's.
        let id = accounts::secret_hash(&random)
            .iter()
            .take(6)
            .fold(1, |id, byte| id << 8 | i64::from(*byte));
        let mut state = self.hub.lock();
        check_free(state.by_nick(&speaker.nick), &credentials)?;
        let is_same_guest = |member: &&Member| {
            credentials.account.is_none() && member.credentials.subject == credentials.subject
        };
        if state.members.values().filter(is_same_guest).count() >= MOST_GUESTS_FROM_ONE_ADDRESS {
            return Err(Problem::TooManyRequests(
                "Too many guests are connected from your address.".into(),
            ));
        }
        state.members.insert(
            id,
            Member {
                speaker: speaker.clone(),
                credentials: credentials.clone(),
                rooms: BTreeSet::new(),
                outlet,
            },
        );
        self.hub.publish(&state, id);
        Ok(Session {
            chat: self.clone(),
            id,
            speaker,
            credentials,
            commands: RateLimiter::direct(COMMANDS),
        })
    }

    /// Nobody can go by another account's name, and a guest is always marked as one.
    async fn claimable(&self, nick: &str, credentials: &Credentials) -> Result<String, Problem> {
        let nick = nick.strip_suffix(GUEST_MARK).unwrap_or(nick).trim();
        names::check_nick(nick)?;
        match (credentials.account, self.accounts.person_named(nick).await?) {
            (None, _) => Ok(format!("{nick}{GUEST_MARK}")),
            (Some(own), Some(named)) if own != named.id => Err(taken()),
            _ => Ok(nick.into()),
        }
    }
}

fn taken() -> Problem {
    Problem::Conflict("That nickname is taken.".into())
}

fn check_free(holder: Option<&Member>, claimant: &Credentials) -> Result<(), Problem> {
    if holder.is_some_and(|holder| holder.credentials.party != claimant.party) {
        Err(taken())
    } else {
        Ok(())
    }
}

impl Session {
    /// Slows a client that sends commands faster than a person could.
    pub async fn pace(&self) {
        self.commands.until_ready().await;
    }

    /// Returns the room's name, and false if it was in it already.
    pub fn join(&self, typed: &str) -> Result<(String, bool), Problem> {
        let (room, mut state) = (names::room(typed)?, self.chat.hub.lock());
        let member = &state.members[&self.id];
        if member.rooms.len() >= MOST_ROOMS && !member.rooms.contains(&room) {
            return Err(Problem::TooManyRequests(format!(
                "You can be in {MOST_ROOMS} rooms at once."
            )));
        }
        let is_new = state.join(self.id, &room);
        self.chat.hub.publish(&state, self.id);
        Ok((room, is_new))
    }

    pub fn leave(&self, typed: &str) -> Result<String, Problem> {
        let (room, mut state) = (self.joined(typed)?, self.chat.hub.lock());
        state.leave(self.id, &room);
        self.chat.hub.publish(&state, self.id);
        Ok(room)
    }

    pub async fn rename(&mut self, nick: &str) -> Result<(), Problem> {
        let nick = self.chat.claimable(nick, &self.credentials).await?;
        self.check_may_speak().await?;
        let mut state = self.chat.hub.lock();
        check_free(state.by_nick(&nick), &self.credentials)?;
        let name = if self.credentials.account.is_some() {
            self.speaker.name.clone()
        } else {
            nick.clone()
        };
        self.speaker = Speaker { name, nick };
        state.rename(self.id, &self.speaker);
        self.chat.hub.publish(&state, self.id);
        Ok(())
    }

    pub async fn say(&self, target: &str, text: &str, tone: Tone) -> Result<(), Problem> {
        let text = names::tidy(text);
        if !(1..=TEXT_LIMIT_CHARS).contains(&text.chars().count()) || text.lines().count() > 20 {
            return Err(Problem::invalid(
                "text",
                format!("A message is 1 to {TEXT_LIMIT_CHARS} characters, in up to 20 lines."),
            ));
        }
        let (conversation, to, recipient) = self.conversation(target).await?;
        self.check_may_speak().await?;
        let message = Message { to, from: self.speaker.clone(), text, tone, at: Timestamp::now() };
        let mut tx = self.chat.db.begin().await?;
        let insert = sql(
            "INSERT INTO chat_messages (conversation, author_id, recipient_id, body) VALUES $rows",
        );
        insert
            .rows([(&conversation, self.credentials.account, recipient, Json(&message))])
            .execute(&mut tx)
            .await?;
        announce(&mut tx, Happening::Said { conversation, session: self.id, message });
        Ok(tx.commit().await?)
    }

    /// The target's own name, and the latest messages, oldest first.
    pub async fn history(&self, target: &str) -> Result<(String, Vec<Message>), Problem> {
        let (conversation, name, _) = self.conversation(target).await?;
        let latest =
            sql("SELECT body FROM chat_messages WHERE conversation = $1 ORDER BY id DESC LIMIT $2");
        let latest: Vec<Json<Message>> =
            latest.bind(conversation).bind(HISTORY).all(&self.chat.db).await?;
        Ok((name, latest.into_iter().rev().map(|Json(message)| message).collect()))
    }

    /// The accounts that it has had direct messages with.
    pub async fn correspondents(&self) -> store::Result<Vec<String>> {
        let select = sql("SELECT name FROM accounts WHERE id <> $1 AND id IN (
             SELECT author_id FROM chat_messages WHERE recipient_id = $1
             UNION SELECT recipient_id FROM chat_messages WHERE author_id = $1) ORDER BY name LIMIT 50");
        select.bind(self.credentials.account).all(&self.chat.db).await
    }

    pub async fn topic(&self, room: &str) -> Result<String, Problem> {
        let select = sql("SELECT topic FROM chat_topics WHERE room = $1").bind(room.to_lowercase());
        Ok(select.optional(&self.chat.db).await?.unwrap_or_default())
    }

    pub async fn set_topic(&self, typed: &str, topic: &str) -> Result<(), Problem> {
        let room = self.joined(typed)?;
        self.credentials
            .account
            .ok_or_else(|| Problem::Forbidden("Guests cannot set a topic.".into()))?;
        self.check_may_speak().await?;
        let topic: String =
            names::tidy(topic).replace('\n', " ").chars().take(TOPIC_LIMIT_CHARS).collect();
        let mut tx = self.chat.db.begin().await?;
        let upsert = sql(
            "INSERT INTO chat_topics (room, topic) VALUES $rows ON CONFLICT (room) DO UPDATE SET topic = excluded.topic",
        );
        upsert.rows([(&room, &topic)]).execute(&mut tx).await?;
        announce(&mut tx, Happening::TopicSet { room, by: self.speaker.clone(), topic });
        Ok(tx.commit().await?)
    }

    pub fn present(&self, room: &str) -> BTreeSet<Speaker> {
        self.chat.hub.lock().present(&room.to_lowercase())
    }

    pub fn speaker_named(&self, nick: &str) -> Option<Speaker> {
        self.chat.hub.lock().by_nick(nick).map(|member| member.speaker.clone())
    }

    pub fn own_rooms(&self) -> BTreeSet<String> {
        self.chat.hub.lock().members[&self.id].rooms.clone()
    }

    /// The lobby, and the others that have anyone in them. A guest is not told of private districts.
    pub fn rooms(&self) -> BTreeSet<String> {
        let is_public = |room: &&String| {
            format!("{}.0.0", &room[1..])
                .parse()
                .is_ok_and(|address| atlas::classify(address) == atlas::AddressClass::Public)
        };
        let state = self.chat.hub.lock();
        let rooms =
            state.rooms.keys().filter(|room| self.credentials.account.is_some() || is_public(room));
        rooms.cloned().chain([model::chat::LOBBY.into()]).collect()
    }

    fn joined(&self, typed: &str) -> Result<String, Problem> {
        let room = Some(names::room(typed)?)
            .filter(|room| self.chat.hub.lock().members[&self.id].rooms.contains(room));
        room.ok_or_else(|| Problem::Forbidden("You are not in that room.".into()))
    }

    /// Its key, the target's own name, and the account that a direct message is for.
    async fn conversation(
        &self,
        target: &str,
    ) -> Result<(String, String, Option<AccountId>), Problem> {
        if is_room(target) {
            return self.joined(target).map(|room| (room.clone(), room, None));
        }
        let by_account = self
            .chat
            .accounts
            .person_named(target)
            .await?
            .map(|found| (party_of(found.id), found.name, Some(found.id)));
        let connected = || {
            let state = self.chat.hub.lock();
            state.by_nick(target).map(|found| {
                (
                    found.credentials.party.clone(),
                    found.speaker.name.clone(),
                    found.credentials.account,
                )
            })
        };
        // A guest reaches only those who are here, and so cannot try out the members' names.
        let found = by_account.filter(|_| self.credentials.account.is_some()).or_else(connected);
        let (party, name, account) =
            found.ok_or_else(|| Problem::NotFound("Nobody here has that name.".into()))?;
        let own = &self.credentials.party;
        Ok((format!("{} {}", own.min(&party), own.max(&party)), name, account))
    }

    async fn check_may_speak(&self) -> Result<(), Problem> {
        self.chat.floods.retain_recent();
        if self.chat.floods.check_key(&self.credentials.subject).is_err() {
            return Err(Problem::TooManyRequests(
                "You are sending too fast. That was not sent.".into(),
            ));
        }
        match self.chat.sanction(&self.credentials).await? {
            Some(_) => Err(Problem::Forbidden("The owner has muted you.".into())),
            None => Ok(()),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let mut state = self.chat.hub.lock();
        state.remove(self.id);
        self.chat.hub.publish(&state, self.id);
    }
}
