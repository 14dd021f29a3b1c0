//! A WebSocket to this server, for text frames.

use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, WebSocket};

/// Dropping it closes the connection, and none of its handlers is called afterwards.
pub struct Socket {
    socket: WebSocket,
    _handlers: [Closure<dyn Fn(MessageEvent)>; 3],
}

impl Socket {
    pub fn open(
        path: &str,
        opened: impl Fn() + 'static,
        heard: impl Fn(String) + 'static,
        closed: impl Fn() + 'static,
    ) -> Option<Self> {
        let server = leptos::prelude::location().origin().ok()?.replacen("http", "ws", 1);
        let socket = WebSocket::new(&format!("{server}{path}")).ok()?;
        let handlers: [Box<dyn Fn(MessageEvent)>; 3] = [
            Box::new(move |_| opened()),
            Box::new(move |message| heard(message.data().as_string().unwrap_or_default())),
            Box::new(move |_| closed()),
        ];
        let handlers = handlers.map(Closure::wrap);
        socket.set_onopen(Some(handlers[0].as_ref().unchecked_ref()));
        socket.set_onmessage(Some(handlers[1].as_ref().unchecked_ref()));
        socket.set_onclose(Some(handlers[2].as_ref().unchecked_ref()));
        Some(Self { socket, _handlers: handlers })
    }

    pub fn is_open(&self) -> bool {
        self.socket.ready_state() == WebSocket::OPEN
    }

    /// False if it is not open.
    pub fn send(&self, text: &str) -> bool {
        self.is_open() && self.socket.send_with_str(text).is_ok()
    }

    /// Unlike dropping it, this is followed by the call of `closed`.
    pub fn close(&self) {
        _ = self.socket.close();
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.socket.set_onopen(None);
        self.socket.set_onmessage(None);
        self.socket.set_onclose(None);
        self.close();
    }
}
