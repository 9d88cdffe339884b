//! Connecting to PostgreSQL. No message here shows the URL, which may hold a password.

use std::error::Error as _;
use std::net::IpAddr;
use std::time::Duration;

use openssl::ssl::{SslConnector, SslMethod, SslVerifyMode};
use openssl::x509::store::X509StoreBuilder;
use postgres_openssl::MakeTlsConnector;
use rillway_data::{Result, bail};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error, NoTls};

use crate::connectors::outage::FIRST_CONTACT;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Check {
    Nothing,
    Authority,
    AuthorityAndName,
}

#[derive(Clone)]
pub struct Server {
    config: Config,
    check: Check,
    authority: Option<String>,
}

impl Server {
    pub fn new(url: &str) -> Result<Server> {
        const WRONG: &str = "expected a URL such as postgres://user:password@host:5432/database, with special characters percent-encoded";
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            bail!("{WRONG}");
        }
        // The driver knows neither the modes that verify nor `sslrootcert`.
        let (base, query) = url
            .rsplit_once('?')
            .filter(|parts| !parts.1.contains('@') || parts.1.contains('='))
            .unwrap_or((url, ""));
        let ours = |name: &str| {
            url::form_urlencoded::parse(query.as_bytes())
                .find(|pair| pair.0 == name)
                .map(|pair| pair.1.into_owned())
        };
        let is_theirs = |pair: &&str| !pair.starts_with("sslmode=") && !pair.starts_with("sslrootcert=");
        let rest = query.split('&').filter(is_theirs).collect::<Vec<_>>().join("&");
        let mut config: Config = format!("{base}?{rest}").parse().or_else(|_| bail!("{WRONG}"))?;

        let is_local = |host: &Host| match host {
            Host::Tcp(name) => {
                name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
            }
            Host::Unix(_) => true,
        };
        let is_local =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        let authority = ours("sslrootcert");
        let (mode, check) = match ours("sslmode").as_deref() {
            None if is_local && authority.is_none() => (SslMode::Prefer, Check::Nothing),
            None | Some("verify-full") => (SslMode::Require, Check::AuthorityAndName),
            Some("verify-ca") => (SslMode::Require, Check::Authority),
            Some("require") => {
                (SslMode::Require, if authority.is_some() { Check::Authority } else { Check::Nothing })
            }
            Some("prefer") => (SslMode::Prefer, Check::Nothing),
            Some("disable") => (SslMode::Disable, Check::Nothing),
            Some(_) => bail!("sslmode is one of disable, prefer, require, verify-ca and verify-full"),
        };
        config.ssl_mode(mode).keepalives_idle(Duration::from_secs(30));
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(FIRST_CONTACT);
        }
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(Duration::from_secs(60));
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("rillway");
        }
        Ok(Server {
            config,
            check,
            authority: authority.filter(|path| path != "system" && check != Check::Nothing),
        })
    }

    pub async fn connect(&self) -> Result<Client, Failure> {
        // The driver's own time limit ends with the TCP connection, and leaves out the greeting.
        let each = self.config.get_connect_timeout().copied().unwrap_or(FIRST_CONTACT);
        let limit = each.saturating_mul(self.config.get_hosts().len().max(1) as u32);
        let silence =
            || Failure { is_transient: true, ..Failure::lasting(format!("no answer within {limit:?}")) };
        tokio::time::timeout(limit, self.greet()).await.unwrap_or_else(|_| Err(silence()))
    }

    async fn greet(&self) -> Result<Client, Failure> {
        fn served((client, connection): (Client, impl Future<Output: Send> + Send + 'static)) -> Client {
            tokio::spawn(connection);
            client
        }
        if self.config.get_ssl_mode() == SslMode::Disable {
            return Ok(served(self.config.connect(NoTls).await?));
        }
        let unusable =
            |error| Failure::lasting(format!("cannot set up TLS; is sslrootcert a PEM file? {error}"));
        Ok(served(self.config.connect(self.tls().map_err(unusable)?).await?))
    }

    fn tls(&self) -> Result<MakeTlsConnector, openssl::error::ErrorStack> {
        let mut builder = SslConnector::builder(SslMethod::tls_client())?;
        if let Some(path) = &self.authority {
            builder.set_cert_store(X509StoreBuilder::new()?.build());
            builder.set_ca_file(path)?;
        } else if self.check != Check::Nothing {
            // The OpenSSL that is built in does not know where this system keeps its authorities.
            openssl_probe::probe().cert_file.into_iter().try_for_each(|file| builder.set_ca_file(file))?;
        }
        builder.set_verify(if self.check == Check::Nothing {
            SslVerifyMode::NONE
        } else {
            SslVerifyMode::PEER
        });
        let (mut tls, checks_name) =
            (MakeTlsConnector::new(builder.build()), self.check == Check::AuthorityAndName);
        tls.set_callback(move |connection, _| {
            connection.set_verify_hostname(checks_name);
            Ok(())
        });
        Ok(tls)
    }
}

pub struct Failure {
    pub message: String,
    /// Whether the same transaction may succeed later: after a lost connection, a restart, a failover or a deadlock.
    pub is_transient: bool,
    pub is_duplicate: bool,
}

impl Failure {
    pub fn lasting(message: String) -> Failure {
        Failure { message, is_transient: false, is_duplicate: false }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let is_transient = error.code().is_none_or(|state| {
            ["08", "40", "53300", "55P03", "57P", "25006"].iter().any(|start| state.code().starts_with(start))
        });
        Failure {
            message: describe(&error),
            is_transient,
            is_duplicate: error.code() == Some(&SqlState::UNIQUE_VIOLATION),
        }
    }
}

fn describe(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) => {
            [Some(error.message()), error.detail()].into_iter().flatten().collect::<Vec<_>>().join(": ")
        }
        (None, Some(cause)) if error.to_string().contains("TLS") => {
            format!("{error}: {cause} (see sslmode and sslrootcert)")
        }
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
