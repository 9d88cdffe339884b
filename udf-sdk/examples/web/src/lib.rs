//! A URL parser from the `iri-string` crate, and a call to a web service.

use iri_string::types::IriStr;
use iri_string::validate::Error;
use rillway_udf::serde_json::Value;
use rillway_udf::{http, udf};

#[udf(deterministic)]
fn url_host(url: &str) -> Result<Option<String>, Error> {
    Ok(IriStr::new(url)?.authority_components().map(|authority| authority.host().to_lowercase()))
}

#[udf(deterministic)]
fn path_segments(url: &str) -> Result<Vec<&str>, Error> {
    Ok(IriStr::new(url)?.path_str().split('/').filter(|segment| !segment.is_empty()).collect())
}

/// Works only for the hosts that the pipeline grants with `allowHttp`.
#[udf]
fn get_json(url: &str) -> Result<Value, Box<dyn std::error::Error>> {
    Ok(http::get(url)?.parse()?)
}
