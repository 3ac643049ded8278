//! Which addresses may be published, and which may be asked. Pure functions.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

const MAX_URL_BYTES: usize = 4096;

/// Words in a query's names that mark it as carrying a credential.
const CREDENTIALS: [&str; 11] = [
    "apikey",
    "auth",
    "credential",
    "key",
    "passwd",
    "password",
    "secret",
    "session",
    "sessionid",
    "signature",
    "token",
];

/// IANA's special-purpose blocks, less loopback, as first address and prefix length.
const RESERVED_V4: [([u8; 4], u32); 12] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

pub(crate) fn is_allowed(address: IpAddr, allow_loopback: bool) -> bool {
    match address.to_canonical() {
        address if address.is_loopback() => allow_loopback,
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_in =
        |&(first, prefix): &([u8; 4], u32)| (address.to_bits() ^ u32::from_be_bytes(first)) >> (32 - prefix) == 0;
    !address.is_loopback() && !RESERVED_V4.iter().any(is_in)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address inside them.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        [0x2001, 0..0x200 | 0xdb8, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

fn is_plain(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
}

/// As far as the URL itself tells. A name is judged when it is resolved.
pub(crate) fn may_ask(url: &Url, allow_loopback: bool) -> bool {
    is_plain(url)
        && match url.host() {
            Some(Host::Ipv4(address)) => is_allowed(address.into(), allow_loopback),
            Some(Host::Ipv6(address)) => is_allowed(address.into(), allow_loopback),
            host => host.is_some(),
        }
}

/// A recorded address as a URL, unless it is not http(s), is very long, or seems to carry a credential.
pub fn publishable(recorded: &str) -> Option<Url> {
    let recorded = recorded.trim();
    let host = recorded.split('/').next()?;
    let lacks_scheme = host.contains('.') && !host.contains(':') && !host.starts_with('.');
    let text = if lacks_scheme { Cow::Owned(format!("https://{recorded}")) } else { Cow::Borrowed(recorded) };
    let is_credential =
        |name: &str| name.split(['_', '-']).any(|word| CREDENTIALS.iter().any(|it| word.eq_ignore_ascii_case(it)));
    Url::parse(&text).ok().filter(|url| {
        is_plain(url) && url.as_str().len() <= MAX_URL_BYTES && !url.query_pairs().any(|(name, _)| is_credential(&name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(host: &str) -> [bool; 2] {
        [false, true].map(|allow_loopback| may_ask(&format!("http://{host}/").parse().unwrap(), allow_loopback))
    }

    #[test]
    fn only_public_addresses_may_be_asked() {
        let inner = "0.0.0.0 10.1.2.3 100.64.0.1 169.254.0.9 172.31.255.255 192.168.1.1 224.0.0.1 255.255.255.255 \
            0xa000001 [::] [fe80::1] [fd00::1] [ff02::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:7f00:1::] [2001::1] \
            me:secret@example.com";
        inner.split(' ').for_each(|host| assert_eq!(verdicts(host), [false, false], "{host}"));
        let loopback = "127.0.0.1 127.9.9.9 2130706433 127.1 [::1] [::ffff:127.0.0.1]";
        loopback.split(' ').for_each(|host| assert_eq!(verdicts(host), [false, true], "{host}"));
        let public = "9.255.255.255 172.32.0.1 100.128.0.1 [2606:4700::1] [64:ff9b::808:808] example.com";
        public.split(' ').for_each(|host| assert_eq!(verdicts(host), [true, true], "{host}"));
    }

    #[test]
    fn only_plain_web_addresses_are_published() {
        let published = |recorded| publishable(recorded).map(String::from);
        assert_eq!(published(" www.example.com/a?id=1#b").unwrap(), "https://www.example.com/a?id=1#b");
        assert_eq!(published("HTTP://Example.com/?turkey=1").unwrap(), "http://example.com/?turkey=1");
        let long = format!("https://example.com/{}", "a".repeat(MAX_URL_BYTES));
        for recorded in ["javascript:alert(1)", "ftp://a.example/", "/a.html", "https://a.example/?API_Key=1", &long] {
            assert_eq!(published(recorded), None, "{recorded}");
        }
    }
}
