//! Range queries over HTTP. Credentials go to the one address that the user gave, and into no message.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Read};
use std::net::IpAddr;
use std::time::Duration as Wait;

use replicast_model::{Duration, Time};
use ureq::http::header::{AUTHORIZATION, LOCATION, RETRY_AFTER};
use ureq::http::{HeaderName, HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use super::ImportOptions;
use super::options::Grid;
use super::reply::{Labels, Reply};
use crate::{Error, Location, file_name, limits, read_text};

/// Prometheus refuses more than 11,000 steps in one request.
const MOST_STEPS: i64 = 10_000;
const FIRST_WAIT: Wait = Wait::from_millis(250);
const LONGEST_WAIT: Wait = Wait::from_secs(60);

/// The samples of each series, in order of time.
pub(super) type Matrix = BTreeMap<Labels, Vec<(Time, f64)>>;

/// Why a request failed, and so what to do next.
enum Failure {
    Final(Error),
    /// It may work later, perhaps after the wait that the server asks for.
    Passing(Error, Option<Wait>),
    /// It may work for a shorter range.
    TooLarge(Error),
}

pub(super) struct Client<'a> {
    agent: Agent,
    endpoint: String,
    /// The address without any user and password.
    shown: String,
    headers: Vec<(HeaderName, HeaderValue)>,
    secrets: Vec<String>,
    retries: u8,
    progress: &'a dyn Fn(&str),
    /// What the server has said about its replies since this was last emptied.
    pub(super) caveats: BTreeSet<String>,
}

impl<'a> Client<'a> {
    pub(super) fn new(options: &ImportOptions, progress: &'a dyn Fn(&str)) -> Result<Self, Error> {
        let bad_address = || {
            Error::new("the address is not a URL")
                .help("write it like http://localhost:9090 or https://example.com/prometheus")
        };
        let uri: Uri = options.url.trim().parse().map_err(|_| bad_address())?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(bad_address());
        };
        let (user, host) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        let pages = ["/api/v1/query_range", "/api/v1", "/graph", "/query"];
        let path = uri.path().trim_end_matches('/');
        let prefix = pages.iter().find_map(|page| path.strip_suffix(page)).unwrap_or(path);

        let headers = headers(options)?;
        let name = authority.host().trim_matches(['[', ']']);
        let is_local = name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let has_credentials = !user.is_empty() || headers.iter().any(|(name, _)| name == AUTHORIZATION);
        if has_credentials && scheme == "http" && !is_local && !options.allow_http {
            return Err(Error::new(format!("the credentials would travel to {host} unencrypted"))
                .help("use https, or `kubectl port-forward`; on a network that you trust, add --allow-http"));
        }
        let values = headers.iter().filter_map(|(_, value)| value.to_str().ok()?.rsplit(' ').next());
        let secrets =
            values.chain(user.rsplit(':').next()).filter(|secret| !secret.is_empty()).map(str::to_owned).collect();
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(Proxy::try_from_env().filter(|_| !is_local))
            .timeout_global(Some(Wait::from_millis(options.timeout.millis().unsigned_abs())))
            .user_agent(concat!("replicast/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(root_certificates(options)?).build());
        Ok(Self {
            agent: config.build().new_agent(),
            endpoint: format!("{scheme}://{authority}{prefix}/api/v1/query_range"),
            shown: format!("{scheme}://{host}{prefix}"),
            headers,
            secrets,
            retries: options.retries,
            progress,
            caveats: BTreeSet::new(),
        })
    }

    /// A query's finite samples, in as many requests as it takes.
    pub(super) fn range(&mut self, query: &str, grid: Grid) -> Result<Matrix, Error> {
        let (mut matrix, mut done, mut most, mut failures) = (Matrix::new(), 0, MOST_STEPS, 0);
        while done < grid.count {
            let part = grid.part(done, most);
            match self.request(query, part, &mut matrix) {
                Ok(()) => (done, failures) = (done + part.count, 0),
                Err(Failure::TooLarge(_)) if part.count >= 100 => most = part.count / 4,
                Err(Failure::Passing(error, asked)) if failures < self.retries => {
                    let wait = asked.unwrap_or(FIRST_WAIT * (1 << failures.min(10))).min(LONGEST_WAIT);
                    (self.progress)(&format!("{}; trying again in {wait:?}", error.message()));
                    std::thread::sleep(wait);
                    failures += 1;
                }
                Err(Failure::Final(error) | Failure::TooLarge(error) | Failure::Passing(error, _)) => {
                    return Err(error);
                }
            }
        }
        Ok(matrix)
    }

    fn request(&mut self, query: &str, grid: Grid, matrix: &mut Matrix) -> Result<(), Failure> {
        let times = [("start", grid.first.elapsed()), ("end", grid.last().elapsed()), ("step", grid.step)];
        let mut request = self.agent.get(&self.endpoint).query("query", query);
        request = times.iter().fold(request, |request, (key, time)| request.query(key, time.secs_f64().to_string()));
        request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut response = request.call().map_err(|error| self.unreachable(&error))?;
        let mut body = Vec::new();
        // The limit is on the inflated bytes.
        let read = response.body_mut().as_reader().take(limits::FILE_BYTES).read_to_end(&mut body);
        let parsed = serde_json::from_slice::<Reply<'_>>(&body);
        if !response.status().is_success() || parsed.as_ref().is_ok_and(|reply| reply.status != "success") {
            let plain = || {
                String::from_utf8_lossy(&body).lines().next().filter(|line| !line.starts_with('<')).map(str::to_owned)
            };
            return Err(
                self.refused(&response, &parsed.ok().and_then(|reply| reply.error).or_else(plain).unwrap_or_default())
            );
        }
        read.map_err(|error| self.unreachable(&error.into()))?;
        let reply = parsed.map_err(|error| match error.is_eof() {
            true => self.cut_off(),
            false => Failure::Final(
                Error::new(format!("{} did not answer as Prometheus does", self.shown))
                    .help("check the address and its path prefix; a login page needs --token-env or --header"),
            ),
        })?;
        let partial = reply.is_partial.then(|| "the reply is partial".to_owned());
        let caveats: Vec<String> =
            reply.warnings.into_iter().flatten().chain(partial).map(|text| self.safe(&text)).collect();
        self.caveats.extend(caveats);
        for stream in reply.data.into_iter().flat_map(|data| data.result) {
            let labels = stream.metric.iter().map(|(key, value)| (key.clone(), self.redacted_label(value))).collect();
            let samples = matrix.entry(labels).or_default();
            for [time, value] in stream.samples() {
                let (Ok(seconds), Ok(value)) = (time.parse::<f64>(), value.parse::<f64>()) else { continue };
                let time = Time::from_millis((seconds * 1000.0).round() as i64);
                // A caching front end may align the range to the step, so that two parts overlap.
                let is_new = samples.last().is_none_or(|&(last, _)| last < time);
                let near = grid.first - grid.step.max(Duration::INSTANT)..grid.last() + grid.step;
                if value.is_finite() && is_new && near.contains(&time) {
                    samples.push((time, value));
                }
            }
        }
        Ok(())
    }

    fn refused<B>(&self, response: &ureq::http::Response<B>, said: &str) -> Failure {
        let status = response.status();
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let detail = if said.trim().is_empty() { String::new() } else { format!(": {}", self.safe(said.trim())) };
        let error = Error::new(format!("{} answered {status}{detail}", self.shown));
        match status.as_u16() {
            300..=399 => {
                let target = header(LOCATION).and_then(|target| target.split(['?', '#']).next()).unwrap_or("nowhere");
                Failure::Final(
                    Error::new(format!("{} redirects to {}, which is not followed", self.shown, self.safe(target)))
                        .help("if Prometheus is there, give that address; a login page needs --token-env or --header"),
                )
            }
            // The reply to bad credentials may quote them in any encoding, so it is left out.
            401 | 403 => Failure::Final(
                Error::new(format!("{} answered {status}", self.shown))
                    .help("give a token that may run queries, with --token-env or --token-file"),
            ),
            404 => {
                Failure::Final(error.help("add the path prefix to the address, as in https://example.com/prometheus"))
            }
            _ if said.contains("too many samples") => Failure::TooLarge(error.help("narrow the query")),
            408 | 429 | 500.. => {
                let asked = header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok()).map(Wait::from_secs);
                Failure::Passing(error.help("try later, or with more --retries"), asked)
            }
            _ => Failure::Final(error),
        }
    }

    fn unreachable(&self, cause: &ureq::Error) -> Failure {
        let error = || {
            Error::new(format!(
                "cannot reach {}: {}",
                self.shown,
                self.safe(cause.to_string().trim_start_matches("io: "))
            ))
        };
        match cause {
            ureq::Error::Timeout(_) => {
                let error = Error::new(format!("{} did not answer in time", self.shown));
                Failure::Passing(error.help("allow a longer --timeout, or choose a longer --step"), None)
            }
            _ if cause.to_string().contains("certificate") => {
                Failure::Final(error().help("name the certificate of its authority with --ca-file"))
            }
            ureq::Error::Io(io)
                if matches!(
                    io.kind(),
                    ErrorKind::UnexpectedEof
                        | ErrorKind::ConnectionReset
                        | ErrorKind::ConnectionAborted
                        | ErrorKind::BrokenPipe
                ) =>
            {
                self.cut_off()
            }
            ureq::Error::Decompress(..) => self.cut_off(),
            _ => Failure::Final(error().help("check the address; inside a cluster, `kubectl port-forward` reaches it")),
        }
    }

    fn cut_off(&self) -> Failure {
        let error = Error::new(format!("the reply of {} was cut off", self.shown));
        Failure::Passing(error.help("try again, or choose a longer --step"), None)
    }

    /// The server's words, with no secret, cut short.
    fn safe(&self, text: &str) -> String {
        let redacted = self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
        redacted.chars().take(300).collect()
    }

    /// A label may well equal a header such as the tenant's name, so only the token is taken out.
    fn redacted_label(&self, value: &str) -> String {
        let credentials = self.headers.iter().filter(|(name, _)| name == AUTHORIZATION);
        let tokens = credentials.filter_map(|(_, value)| value.to_str().ok()?.rsplit(' ').next());
        tokens.filter(|token| !token.is_empty()).fold(value.to_owned(), |value, token| value.replace(token, "***"))
    }
}

fn headers(options: &ImportOptions) -> Result<Vec<(HeaderName, HeaderValue)>, Error> {
    // The variable's name is not repeated, since `--token-env $TOKEN` is an easy slip. Likewise the file's.
    let token = match (&options.token_env, &options.token_file) {
        (Some(variable), _) => Some(std::env::var(variable).map_err(|_| {
            Error::new("the variable that --token-env names is not set").help("give the variable's name, without `$`")
        })?),
        (None, Some(path)) => {
            Some(read_text(path).map_err(|_| Error::new("the file that --token-file names cannot be read"))?)
        }
        (None, None) => None,
    };
    let bearer = token.map(|token| {
        let token = token.trim().trim_start_matches("Bearer ");
        let value =
            HeaderValue::from_str(&format!("Bearer {token}")).ok().filter(|_| !token.is_empty() && token.is_ascii());
        Ok((AUTHORIZATION, value.ok_or_else(|| Error::new("the token is empty, or is not one line of ASCII"))?))
    });
    let parse = |header: &String| {
        let pair = header
            .split_once(':')
            .and_then(|(name, value)| Some((name.trim().parse().ok()?, value.trim().parse().ok()?)));
        pair.ok_or_else(|| Error::new("a --header is not one line like 'Name: value'"))
    };
    options.headers.iter().map(parse).chain(bearer).collect()
}

fn root_certificates(options: &ImportOptions) -> Result<RootCerts, Error> {
    let Some(path) = &options.ca_file else { return Ok(RootCerts::WebPki) };
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let certificates: Vec<_> = parse_pem(read_text(path)?.as_bytes()).filter_map(certificate).collect();
    if certificates.is_empty() {
        return Err(Error::new("the file has no PEM certificate").at(Location::file(file_name(path))));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}
