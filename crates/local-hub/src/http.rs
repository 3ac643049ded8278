//! Requests as blocking handlers read them, and the Hub's forms of answer.

use std::io::{self, BufRead, Read};

use axum::Json;
use axum::body::BodyDataStream;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use bytes::{Buf, Bytes};
use docket_base::document::MAX_BYTES;
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::form_urlencoded;

pub type Outcome<T = Response> = Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: StatusCode,
    code: Option<&'static str>,
    pub message: String,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, code: None, message: message.into() }
    }

    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    }

    pub fn no_route() -> Self {
        Self::new(StatusCode::NOT_FOUND, "The local Hub has nothing at this address")
    }

    pub fn no_revision(revision: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("Revision not found: {revision}")).coded("RevisionNotFound")
    }

    pub fn no_entry(path: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("Entry not found: {path}")).coded("EntryNotFound")
    }

    /// Sets `X-Error-Code`.
    pub fn coded(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("The local Hub failed: {cause}"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let printable = |letter: char| if letter.is_ascii_graphic() { letter } else { ' ' };
        let message: String = self.message.chars().take(500).map(printable).collect();
        let code = AppendHeaders(self.code.map(|code| ("x-error-code", code)));
        (self.status, [("x-error-message", message)], code, Json(json!({ "error": self.message }))).into_response()
    }
}

pub fn reply(value: impl Serialize) -> Outcome {
    Ok(Json(value).into_response())
}

pub fn done() -> Outcome {
    reply(json!({}))
}

pub fn redirect(status: StatusCode, location: String) -> Response {
    (status, [(header::LOCATION, location)]).into_response()
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Outcome<T> {
    serde_json::from_slice(json).map_err(|cause| Failure::bad(format!("Invalid request body: {cause}")))
}

/// A request's body. Reading fails, rather than ends, if the sender breaks off.
pub struct Body {
    stream: BodyDataStream,
    chunk: Bytes,
}

impl BufRead for Body {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.is_empty() {
            let Some(chunk) = tokio::runtime::Handle::current().block_on(self.stream.next()) else { break };
            self.chunk = chunk.map_err(io::Error::other)?;
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, amount: usize) {
        self.chunk.advance(amount);
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

pub struct Call {
    pub head: Parts,
    pub body: Body,
}

impl Call {
    pub fn new(request: axum::extract::Request) -> Self {
        let (head, body) = request.into_parts();
        Self { head, body: Body { stream: body.into_data_stream(), chunk: Bytes::new() } }
    }

    pub fn header(&self, name: HeaderName) -> Option<&str> {
        self.head.headers.get(name).map(|value| value.to_str().unwrap_or_default())
    }

    /// A web page could otherwise reach the Hub by pointing a name of its own at 127.0.0.1.
    pub fn require_loopback(&self) -> Outcome<()> {
        let host = self.header(header::HOST).and_then(|host| host.parse::<Authority>().ok());
        match host.as_ref().map(Authority::host) {
            Some("127.0.0.1" | "localhost") => Ok(()),
            _ => Err(Failure::new(StatusCode::FORBIDDEN, "The local Hub answers only as 127.0.0.1 or localhost")),
        }
    }

    /// The Hub's address as this client spells it.
    pub fn origin(&self) -> String {
        format!("http://{}", self.header(header::HOST).unwrap_or_default())
    }

    /// The method, with `HEAD` read as `GET`: the server leaves out the body by itself.
    pub fn verb(&self) -> String {
        self.head.method.as_str().replace("HEAD", "GET")
    }

    /// The decoded parts of the path.
    pub fn segments(&self) -> Vec<String> {
        let parts = self.head.uri.path().trim_end_matches('/').split('/').skip(1);
        parts.map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned()).collect()
    }

    fn query(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.head.uri.query().unwrap_or_default().as_bytes())
    }

    /// Every value of a query parameter, whether written `name` or `name[]`.
    pub fn values(&self, name: &str) -> Vec<String> {
        self.query().filter(|(key, _)| key.trim_end_matches("[]") == name).map(|(_, value)| value.into()).collect()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.values(name).iter().any(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    fn number(&self, name: &str) -> Outcome<Option<usize>> {
        let number = self.values(name).pop().map(|value| value.parse()).transpose();
        number.map_err(|_| Failure::bad(format!("The parameter {name} must be a whole number")))
    }

    pub fn bytes(&mut self) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.body.by_ref().take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            return Err(Failure::too_large(format!("The request is larger than {} MiB", MAX_BYTES >> 20)));
        }
        Ok(bytes)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Outcome<T> {
        let bytes = self.bytes()?;
        parse(if bytes.is_empty() { b"{}" } else { &bytes })
    }

    /// A client that is still sending would see a broken connection in place of the answer.
    pub fn discard_body(&mut self) {
        let _ = io::copy(&mut self.body.by_ref().take(MAX_BYTES), &mut io::sink());
    }

    /// One page of `items`, with a `Link` to the next.
    pub fn page<T>(&self, items: &[T], most: usize, show: impl Fn(&T) -> Outcome<Value>) -> Outcome {
        let start = self.number("cursor")?.unwrap_or(0).min(items.len());
        let end = items.len().min(start + self.number("limit")?.unwrap_or(most).clamp(1, most));
        let mut response = reply(items[start..end].iter().map(show).collect::<Outcome<Vec<_>>>()?)?;
        if end < items.len() {
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(self.query().filter(|(key, _)| key != "cursor"))
                .append_pair("cursor", &end.to_string())
                .finish();
            let link = format!("<{}{}?{query}>; rel=\"next\"", self.origin(), self.head.uri.path());
            response.headers_mut().insert(header::LINK, HeaderValue::try_from(link)?);
        }
        Ok(response)
    }
}
