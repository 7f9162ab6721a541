//! A page in headless Chromium, which gets real mouse and key events through the DevTools protocol.

use crate::sandbox::{Sandbox, has_tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

pub struct Page {
    chromium: Child,
    replies: BufReader<ChildStdout>,
    folder: PathBuf,
    /// The tab that commands go to, once there is one.
    session: Option<Value>,
    last_id: u64,
    loaded: bool,
}

#[derive(Clone, Copy)]
pub enum Key {
    Tab = 9,
    Enter = 13,
    Escape = 27,
    ArrowRight = 39,
}

impl Page {
    /// Opens a file of the sandbox in a window 1,300 px wide, if Chromium is installed.
    pub fn open(sandbox: &Sandbox, file: &str) -> Option<Page> {
        if !has_tool("chromium") {
            return None;
        }
        let mut command = sandbox.program("sh");
        // Chromium reads commands from descriptor 3, and replies on 4.
        command.args(["-c", "exec chromium \"$@\" 3<&0 4>&1 >/dev/null", "sh"]);
        command.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--user-data-dir=browser",
            "about:blank",
        ]);
        // It refuses to start its sandbox as root.
        command.args(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        );
        command
            .env("HOME", sandbox.path(""))
            .env("TMPDIR", sandbox.path(""));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut chromium = command.spawn().unwrap();
        let mut page = Page {
            replies: BufReader::new(chromium.stdout.take().unwrap()),
            chromium,
            folder: sandbox.path(""),
            session: None,
            last_id: 0,
            loaded: false,
        };
        let tab = page.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        page.session = Some(page.call("Target.attachToTarget", attach)["sessionId"].take());
        page.call("Page.enable", json!({}));
        page.call("Runtime.enable", json!({}));
        page.resize(1300);
        page.go_to(file);
        Some(page)
    }

    /// The next message. An exception that the page's scripts do not catch fails the test.
    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
        self.loaded |= message["method"] == "Page.loadEventFired";
        message
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        let commands = self.chromium.stdin.as_mut().unwrap();
        commands
            .write_all(format!("{request}\0").as_bytes())
            .unwrap();
        loop {
            let mut reply = self.receive();
            if reply["id"] == self.last_id {
                assert!(reply["error"].is_null(), "{request}: {reply}");
                return reply["result"].take();
            }
        }
    }

    pub fn go_to(&mut self, file: &str) {
        let url = format!("file://{}", self.folder.join(file).display());
        self.call("Page.navigate", json!({"url": url}));
        self.loaded =
            self.eval("location.protocol === 'file:' && document.readyState === 'complete'");
        while !self.loaded {
            self.receive();
        }
    }

    pub fn resize(&mut self, width: u32) {
        let screen =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.settle();
    }

    /// Lets the page handle the events that wait, such as a change of its address or size.
    fn settle(&mut self) {
        self.eval::<Value>("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    pub fn eval<T: DeserializeOwned>(&mut self, expression: &str) -> T {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        serde_json::from_value(reply["result"]["value"].take()).unwrap()
    }

    /// The text of each element that matches and can be seen.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.eval(&format!(
            "{}.map((each) => each.textContent)",
            visible(selector)
        ))
    }

    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        let [only] = self.texts(selector).try_into().expect(selector);
        only
    }

    /// The cells under a heading of the page's table.
    #[track_caller]
    pub fn column(&mut self, title: &str) -> Vec<String> {
        let place = self.texts("th").iter().position(|heading| heading == title);
        self.texts(&format!("td:nth-child({})", place.expect(title) + 1))
    }

    /// Clicks the first element that matches and whose text starts with `label`.
    #[track_caller]
    pub fn click(&mut self, selector: &str, label: &str) {
        let point = self.eval(&format!(
            "{{ const target = {}.find((each) => each.textContent.startsWith({}));
               target.scrollIntoView({{ block: 'center' }});
               const box = target.getClientRects()[0];
               [box.left + Math.min(box.width / 2, 30), box.top + box.height / 2] }}",
            visible(selector),
            json!(label)
        ));
        self.drag(point, point);
    }

    fn mouse(&mut self, event: &str, button: &str, [x, y]: [f64; 2]) {
        let event = json!({"type": event, "x": x, "y": y, "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }

    pub fn hover(&mut self, point: [f64; 2]) {
        self.mouse("mouseMoved", "none", point);
    }

    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.mouse("mousePressed", "left", from);
        if from != to {
            self.mouse("mouseMoved", "left", to);
        }
        self.mouse("mouseReleased", "left", to);
        self.settle();
    }

    pub fn press(&mut self, key: Key) {
        let (name, text) = match key {
            Key::Tab => ("Tab", ""),
            Key::Enter => ("Enter", "\r"),
            Key::Escape => ("Escape", ""),
            Key::ArrowRight => ("ArrowRight", ""),
        };
        for event in ["keyDown", "keyUp"] {
            let event = json!({"type": event, "key": name, "text": text, "windowsVirtualKeyCode": key as u8});
            self.call("Input.dispatchKeyEvent", event);
        }
        self.settle();
    }

    /// Presses Tab until the focus is on an element that matches and whose text starts with `label`.
    #[track_caller]
    pub fn tab_to(&mut self, selector: &str, label: &str) {
        for _ in 0..60 {
            self.press(Key::Tab);
            let focused = self.texts(&format!("{selector}:focus"));
            if focused.iter().any(|text| text.starts_with(label)) {
                return;
            }
        }
        panic!("the keyboard does not reach {selector} {label}");
    }

    /// Types over what the search box holds.
    pub fn search(&mut self, words: &str) {
        self.eval::<Value>("searchBox.focus(), searchBox.select()");
        self.call("Input.insertText", json!({"text": words}));
    }

    pub fn scrolls_sideways(&mut self) -> bool {
        self.eval("[...document.querySelectorAll('html, .table')].some((each) => each.scrollWidth > each.clientWidth)")
    }
}

fn visible(selector: &str) -> String {
    let selector = json!(selector);
    format!("[...document.querySelectorAll({selector})].filter((each) => each.checkVisibility())")
}

impl Drop for Page {
    /// Chromium exits, with its children, when its commands end.
    fn drop(&mut self) {
        drop(self.chromium.stdin.take());
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.chromium.wait();
    }
}
