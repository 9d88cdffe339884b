//! The attributes of `rillway-udf`. Each keeps its item as it is, and registers it with the component.

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, Ident, ItemFn, ItemImpl, Type, parse_macro_input};

/// Exports a function. With `#[udf(deterministic)]`, Rillway calls it again instead of keeping its results.
#[proc_macro_attribute]
pub fn udf(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let kind = match parse_macro_input!(options as Option<Ident>) {
        None => quote!(Function),
        Some(word) if word == "deterministic" => quote!(Deterministic),
        Some(word) => return refuse(word, "the only option is `deterministic`"),
    };
    let signature = &function.sig;
    if signature.asyncness.is_some() || signature.generics.type_params().next().is_some() {
        return refuse(signature, "a user function can be neither async nor generic");
    }
    if let Some(receiver @ FnArg::Receiver(_)) = signature.inputs.first() {
        return refuse(receiver, "a user function cannot be a method");
    }
    let (ident, name) = (&signature.ident, camel_case(&signature.ident));
    let columns: Vec<_> = (0..signature.inputs.len()).map(|at| format_ident!("__column{at}")).collect();
    // The types are inferred through a closure, since those in the signature may name lifetimes.
    let call = quote!(|(#(#columns,)*)| #ident(#(#columns),*));
    quote! {
        #function

        ::rillway_udf::export::submit! {
            ::rillway_udf::export::Export {
                describe: || ::rillway_udf::export::describe(#name, ::rillway_udf::export::Kind::#kind, #call),
                call: |rows, layers| ::rillway_udf::export::map(rows, layers, #call),
            }
        }
    }
    .into()
}

/// Exports an `impl Reducer`, under its type's name with a small first letter.
#[proc_macro_attribute]
pub fn reducer(options: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    let block = parse_macro_input!(item as ItemImpl);
    let ty = &block.self_ty;
    let last = if let Type::Path(path) = &**ty { path.path.segments.last() } else { None };
    let Some(last) = last else { return refuse(ty, "a reducer must be a named type") };
    let name = camel_case(&last.ident);
    let retracts =
        block.items.iter().any(|item| matches!(item, syn::ImplItem::Fn(f) if f.sig.ident == "retract"));
    quote! {
        #block

        ::rillway_udf::export::submit! {
            ::rillway_udf::export::Export {
                describe: || ::rillway_udf::export::describe_reducer::<#ty>(#name, #retracts),
                call: ::rillway_udf::export::reduce::<#ty>,
            }
        }
    }
    .into()
}

fn refuse(at: impl quote::ToTokens, message: &str) -> TokenStream {
    Error::new_spanned(at, message).into_compile_error().into()
}

/// The name as JavaScript would spell it.
fn camel_case(ident: &Ident) -> String {
    let mut name = String::new();
    for word in ident.unraw().to_string().split('_') {
        let mut letters = word.chars();
        match letters.next() {
            Some(first) if name.is_empty() => name.extend(first.to_lowercase()),
            first => name.extend(first.into_iter().flat_map(char::to_uppercase)),
        }
        name.extend(letters);
    }
    name
}
