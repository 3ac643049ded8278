//! The two loopback ports, and the step from asynchronous connections to blocking handlers.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use docket_base::{Error, Result};

use crate::http::{Call, Failure, Outcome};
use crate::{Fault, Hub, Request};

pub type Routes = fn(&Hub, &mut Call) -> Outcome;

/// How long a stop waits for handlers that are still at work.
const GRACE: Duration = Duration::from_secs(1);

pub struct Listener {
    socket: TcpListener,
    pub url: String,
}

impl Listener {
    pub fn bind(port: u16) -> Result<Self> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok(Self { url: format!("http://{}", socket.local_addr()?), socket })
        });
        bound.map_err(|cause| {
            Error::unfinished(format!("cannot listen on 127.0.0.1:{port}: {cause}"), "use another port; 0 picks one")
        })
    }
}

pub struct Server {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(hub: &Arc<Hub>, ports: [(Listener, Routes); 2]) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().thread_name("local-hub").enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = mpsc::channel();
        // A runtime cannot be shut down from inside another, so a thread of its own does it.
        let thread = std::thread::Builder::new().spawn(move || {
            let _ = stopped.recv();
            runtime.shutdown_timeout(GRACE);
        })?;
        let server = Self { stop, thread: Some(thread) };
        let _inside = handle.enter();
        for (listener, routes) in ports {
            let hub = Arc::clone(hub);
            let router = Router::new().fallback(move |request| serve(Arc::clone(&hub), routes, request));
            let socket = tokio::net::TcpListener::from_std(listener.socket)?;
            handle.spawn(axum::serve(socket.tap_io(|stream| drop(stream.set_nodelay(true))), router).into_future());
        }
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        self.thread.take().map(JoinHandle::join);
    }
}

async fn serve(hub: Arc<Hub>, routes: Routes, request: axum::extract::Request) -> Response {
    match tokio::task::spawn_blocking(move || answer(&hub, routes, Call::new(request))).await {
        Ok(Some(response)) => response,
        // Unwinding, which prints nothing, is a handler's only way to end its connection without an answer.
        Ok(None) | Err(_) => std::panic::resume_unwind(Box::new(())),
    }
}

fn answer(hub: &Hub, routes: Routes, mut call: Call) -> Option<Response> {
    let hook = Arc::clone(&hub.hook.read().unwrap_or_else(PoisonError::into_inner));
    let fault = hook(&Request {
        method: call.head.method.to_string(),
        path: call.head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        has_token: call.head.headers.contains_key(header::AUTHORIZATION),
    });
    let mut work = || call.require_loopback().and_then(|()| routes(hub, &mut call)).into_response();
    let mut response = match fault {
        Fault::None => work(),
        Fault::Answer { status, headers } => injected(status, headers),
        Fault::LandThen(status) => {
            work();
            injected(status, Vec::new())
        }
        Fault::Drop => return None,
    };
    call.discard_body();
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Some(response)
}

fn injected(status: u16, headers: Vec<(String, String)>) -> Response {
    let status = StatusCode::from_u16(status).expect("a fault has a valid status");
    let mut response = Failure::new(status, "The local Hub was told to fail").into_response();
    for (name, value) in headers {
        let name = HeaderName::try_from(name).expect("a fault has valid header names");
        response.headers_mut().insert(name, value.try_into().expect("a fault has valid header values"));
    }
    response
}
