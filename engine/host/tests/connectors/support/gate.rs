//! TLS and SASL in front of a mock broker, which has neither. It passes on the requests of a client that has logged in.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::{Buf, BufMut};
use openssl::hash::MessageDigest;
use openssl::pkey::PKey;
use openssl::sha::sha256;
use openssl::sign::Signer;
use openssl::ssl::{SslAcceptor, SslFiletype, SslMethod, SslVerifyMode};
use tempfile::TempDir;

use super::broker::Broker;

pub const USER: &str = "reader";
pub const PASSWORD: &str = "open-sesame";

const SASL_HANDSHAKE: i16 = 17;
const API_VERSIONS: i16 = 18;
const SASL_AUTHENTICATE: i16 = 36;
const AUTHENTICATION_FAILED: i16 = 58;

pub struct Gate {
    folder: TempDir,
    pub port: u16,
}

impl Gate {
    /// Its certificate is for 127.0.0.1, and is also the one that admits a client without SASL.
    pub fn start(broker: &Broker) -> Gate {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let gate = Gate { folder: TempDir::new().unwrap(), port: listener.local_addr().unwrap().port() };
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out certificate \
                       -subj /CN=gate -addext subjectAltName=IP:127.0.0.1";
        let made = Command::new("openssl").args(request.split(' ')).current_dir(&gate.folder).output();
        assert!(made.unwrap().status.success());
        let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server()).unwrap();
        tls.set_private_key_file(gate.file("key"), SslFiletype::PEM).unwrap();
        tls.set_certificate_chain_file(gate.file("certificate")).unwrap();
        tls.set_ca_file(gate.file("certificate")).unwrap();
        tls.set_verify(SslVerifyMode::PEER);
        let (tls, behind, port) = (tls.build(), broker.cluster.bootstrap_servers(), gate.port);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (tls, broker) = (tls.clone(), TcpStream::connect(&behind));
                thread::spawn(move || {
                    let client = tls.accept(client).map_err(io::Error::other)?;
                    let is_admitted = client.ssl().peer_certificate().is_some();
                    relay(client, broker?, port, is_admitted)
                });
            }
        });
        gate
    }

    /// `key` or `certificate`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn receive(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut frame).map(|()| frame)
}

fn send(stream: &mut impl Write, frame: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat())
}

fn relay(
    mut client: impl Read + Write,
    mut broker: TcpStream,
    port: u16,
    mut is_admitted: bool,
) -> io::Result<()> {
    let address = |port: u16| [&b"127.0.0.1\0\0"[..], &port.to_be_bytes()].concat();
    let (theirs, ours, mut challenge) = (address(broker.peer_addr()?.port()), address(port), String::new());
    loop {
        let request = receive(&mut client)?;
        let (kind, mut answer) = ((&request[..]).get_i16(), request[4..8].to_vec());
        match kind {
            SASL_HANDSHAKE => answer.put_bytes(0, 6),
            SASL_AUTHENTICATE => {
                let after_client_id = &request[10 + (&request[8..]).get_i16() as usize..];
                let reply = log_in(str::from_utf8(&after_client_id[4..]).unwrap(), &mut challenge);
                answer.put_i16(if reply.is_some() { 0 } else { AUTHENTICATION_FAILED });
                answer.put_i16(-1);
                let (text, is_last) = reply.unwrap_or_default();
                answer.put_u32(text.len() as u32);
                answer.put(text.as_bytes());
                is_admitted = is_last;
            }
            _ if is_admitted || kind == API_VERSIONS => {
                send(&mut broker, &request)?;
                answer = receive(&mut broker)?;
            }
            _ => return Ok(()),
        }
        if kind == API_VERSIONS && answer[4..6] == [0, 0] {
            answer[9] += 2;
            answer.splice(
                10..10,
                [SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 0].into_iter().flat_map(i16::to_be_bytes),
            );
        }
        // The broker names itself in its metadata.
        if let Some(at) = answer.windows(theirs.len()).position(|bytes| bytes == theirs) {
            answer[at..at + ours.len()].copy_from_slice(&ours);
        }
        send(&mut client, &answer)?;
    }
}

/// The server's next message of PLAIN (RFC 4616) or SCRAM-SHA-256 (RFC 5802), and whether it is the last.
fn log_in(said: &str, history: &mut String) -> Option<(String, bool)> {
    const SALT: &[u8] = b"salt";
    if let Some(first) = said.strip_prefix("n,,") {
        let nonce = first.strip_prefix(&format!("n={USER},r="))?;
        let challenge = format!("r={nonce}more,s={},i=4096", BASE64_STANDARD.encode(SALT));
        *history = format!("{first},{challenge}");
        return Some((challenge, false));
    }
    let Some((last, proof)) = said.split_once(",p=") else {
        return (said == format!("\0{USER}\0{PASSWORD}")).then(|| (String::new(), true));
    };
    let hmac = |key: &[u8], text: &str| {
        let key = PKey::hmac(key).unwrap();
        Signer::new(MessageDigest::sha256(), &key).unwrap().sign_oneshot_to_vec(text.as_bytes()).unwrap()
    };
    let (mut salted, whole) = ([0; 32], format!("{history},{last}"));
    openssl::pkcs5::pbkdf2_hmac(PASSWORD.as_bytes(), SALT, 4096, MessageDigest::sha256(), &mut salted)
        .unwrap();
    let client_key = hmac(&salted, "Client Key");
    let expected: Vec<u8> =
        hmac(&sha256(&client_key), &whole).iter().zip(client_key).map(|(a, b)| a ^ b).collect();
    let signature = BASE64_STANDARD.encode(hmac(&hmac(&salted, "Server Key"), &whole));
    (proof == BASE64_STANDARD.encode(expected)).then(|| (format!("v={signature}"), true))
}
