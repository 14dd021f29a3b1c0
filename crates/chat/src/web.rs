//! A page's session, as JSON text frames. The server carries them over a WebSocket.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use accounts::Proof;
use model::Problem;
use model::chat::{Hear, Say, Tone};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep_until};

use crate::Chat;
use crate::hub::{Item, News, Outlet};
use crate::names::is_room;
use crate::session::Session;

const FRAMES_QUEUED: usize = 512;
/// However many come and go, the lists of who is here are sent no more often than this.
const PRESENCE_GAP: Duration = Duration::from_millis(500);

struct PageOutlet {
    frames: mpsc::Sender<Arc<str>>,
    presence_changed: Notify,
    /// With the reason, unless the page may simply connect again.
    closed: OnceLock<Option<String>>,
    closing: Notify,
}

fn frame(hear: &Hear) -> Arc<str> {
    serde_json::to_string(hear).unwrap_or_default().into()
}

impl PageOutlet {
    fn send(&self, frame: Arc<str>) {
        if self.frames.try_send(frame).is_err() {
            self.end(None);
        }
    }

    fn end(&self, why: Option<String>) {
        _ = self.closed.set(why);
        self.closing.notify_one();
    }
}

impl Outlet for PageOutlet {
    fn tell(&self, news: &News, _is_own: bool) {
        let encoded = match news.item {
            Item::Message(message) => {
                news.for_page.get_or_init(|| frame(&Hear::Message(message.clone())))
            }
            Item::Topic { room, topic, .. } => {
                news.for_page.get_or_init(|| frame(&Hear::Topic(room.into(), topic.into())))
            }
            _ => return self.presence_changed.notify_one(),
        };
        self.send(encoded.clone());
    }

    fn close(&self, why: &str) {
        self.end(Some(why.into()));
    }
}

pub struct PageSession {
    session: Session,
    outlet: Arc<PageOutlet>,
    frames: mpsc::Receiver<Arc<str>>,
    presence_due: Option<Instant>,
    has_ended: bool,
}

impl Chat {
    /// `nick` is for a guest.
    pub async fn enter_page(
        &self,
        proof: Option<Proof>,
        nick: &str,
        from: IpAddr,
    ) -> Result<PageSession, Problem> {
        let (sender, frames) = mpsc::channel(FRAMES_QUEUED);
        let outlet = Arc::new(PageOutlet {
            frames: sender,
            presence_changed: Notify::new(),
            closed: OnceLock::new(),
            closing: Notify::new(),
        });
        let nick = proof.is_none().then_some(nick);
        let session = self.enter(proof, nick, from, outlet.clone()).await?;
        outlet.send(frame(&Hear::Welcome(
            session.speaker.name.clone(),
            session.correspondents().await?,
        )));
        Ok(PageSession { session, outlet, frames, presence_due: None, has_ended: false })
    }
}

impl PageSession {
    /// `None` when the connection should end. Cancelling the wait loses nothing.
    pub async fn next_frame(&mut self) -> Option<Arc<str>> {
        while !self.has_ended {
            tokio::select! {
                frame = self.frames.recv() => return frame,
                () = self.outlet.closing.notified() => {
                    self.has_ended = true;
                    return Some(frame(&Hear::Closed(self.outlet.closed.get()?.clone()?)));
                }
                () = self.outlet.presence_changed.notified() => {
                    self.presence_due.get_or_insert(Instant::now() + PRESENCE_GAP);
                }
                () = sleep_until(self.presence_due.unwrap_or_else(Instant::now)), if self.presence_due.is_some() => {
                    self.presence_due = None;
                    self.session.own_rooms().into_iter().for_each(|room| self.send_presence(room));
                }
            }
        }
        None
    }

    pub async fn receive(&mut self, text: &str) {
        self.session.pace().await;
        let outcome = match serde_json::from_str(text) {
            Ok(Say::Open(target)) => self.open(&target).await,
            Ok(Say::Leave(room)) => self.session.leave(&room).map(drop),
            Ok(Say::Send(target, text)) => match text.strip_prefix("/me ") {
                Some(action) => self.session.say(&target, action, Tone::Action).await,
                None => self.session.say(&target, &text, Tone::Say).await,
            },
            Err(error) => Err(Problem::invalid("frame", error)),
        };
        if let Err(problem) = outcome {
            self.outlet.send(frame(&Hear::Refused(problem.to_string())));
        }
    }

    async fn open(&self, target: &str) -> Result<(), Problem> {
        if is_room(target) {
            self.send_presence(self.session.join(target)?.0);
        }
        let (name, messages) = self.session.history(target).await?;
        let topic = self.session.topic(&name).await?;
        self.outlet.send(frame(&Hear::Opened(name, topic, messages)));
        Ok(())
    }

    fn send_presence(&self, room: String) {
        let present = self.session.present(&room).into_iter().collect();
        self.outlet.send(frame(&Hear::Present(room, present)));
    }
}
