//! The attribute that declares an M library function.

mod signature;

use proc_macro::TokenStream;
use proc_macro2::{Group, Ident, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, FnArg, ItemFn, Lit, LitStr, Meta, ReturnType, Token, parse_macro_input};

use signature::Signature;

/// Declares an M function, given its signature as the reference writes it.
///
/// ```text
/// /// Counts the UTF-16 code units in `text`.
/// #[m_fn("Text.Length(text as nullable text) as nullable number")]
/// fn length(text: &str) -> usize {
///     utf16_len(text)
/// }
/// ```
///
/// The Rust function takes an optional `&Context`, then one `Param` per M parameter, and returns an `Output`.
/// A null argument for a Rust type that cannot hold one makes the result null. After the signature can follow:
///
/// - `volatile`: two calls with the same arguments can differ.
/// - `outward`: the world outside can tell how often it is called, so rows that may call it are computed in turn.
/// - `reduces = Sum`: it computes that `Reduction` when it gets one argument.
/// - `never_fails(Text, Date)`: though it returns a `Result`, it raises nothing for any first argument of these
///   kinds, if it raises nothing for one. A filter that follows such a call can still fold.
#[proc_macro_attribute]
pub fn m_fn(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let (declared, function) = (parse_macro_input!(attribute as Declared), parse_macro_input!(item as ItemFn));
    let declaration = declare(&declared, &function).unwrap_or_else(Error::into_compile_error);
    quote!(#function #declaration).into()
}

/// The `Signature` of a function with no name: `signature!("(line as any) as list")`.
#[proc_macro]
pub fn signature(input: TokenStream) -> TokenStream {
    let signature = parse_macro_input!(input as Signature);
    quote!(const { #signature }).into()
}

struct Declared {
    signature: Signature,
    volatile: bool,
    outward: bool,
    reduces: Option<Ident>,
    never_fails: Vec<Ident>,
}

impl Parse for Declared {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut declared =
            Self { signature: input.parse()?, volatile: false, outward: false, reduces: None, never_fails: Vec::new() };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let option: Ident = input.parse()?;
            match option.to_string().as_str() {
                "volatile" => declared.volatile = true,
                "outward" => declared.outward = true,
                "reduces" => declared.reduces = Some(input.parse::<Token![=]>().and_then(|_| input.parse())?),
                "never_fails" => {
                    let kinds;
                    syn::parenthesized!(kinds in input);
                    declared.never_fails.extend(Punctuated::<Ident, Token![,]>::parse_terminated(&kinds)?);
                }
                _ => {
                    return Err(Error::new(
                        option.span(),
                        "expected `volatile`, `outward`, `reduces` or `never_fails`",
                    ));
                }
            }
        }
        Ok(declared)
    }
}

fn declare(declared: &Declared, function: &ItemFn) -> syn::Result<Tokens> {
    let Declared { signature, volatile, outward, reduces, never_fails } = declared;
    let mut types: Vec<Tokens> = (function.sig.inputs.iter())
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(with_static_lifetimes(&typed.ty)) } else { None })
        .collect();
    let takes_context = types.first().is_some_and(|first| first.to_string().ends_with(" Context"));
    let context = takes_context.then(|| types.remove(0)).map(|_| quote!(arguments.cx,));
    if types.len() != signature.parameters.len() {
        return Err(Error::new_spanned(&function.sig, "the Rust function needs one parameter per M parameter"));
    }
    let ReturnType::Type(_, output) = &function.sig.output else {
        return Err(Error::new_spanned(&function.sig, "an M function returns a value"));
    };
    let (name, rust_name, docs, output) =
        (&signature.name, &function.sig.ident, docs(function), with_static_lifetimes(output));
    let (positions, first_loop) = (0..types.len(), first_loop(rust_name, context.as_ref(), &types, &output));
    let reduces = reduces.as_ref().map_or(quote!(None), |reduction| quote!(Some(native::Reduction::#reduction)));
    let optional_types = types.iter().zip(&signature.parameters).filter(|(_, p)| p.optional).map(|(ty, _)| ty);
    Ok(quote! {
        const _: () = {
            use ::pqfold_eval::native;
            #(assert!(<#optional_types as native::Param>::TAKES.null, "an optional parameter must take null");)*
            static NATIVE: native::Native = native::Native {
                name: #name,
                docs: #docs,
                signature: #signature,
                takes: &[#(<#types as native::Param>::TAKES),*],
                gives: <#output as native::Output>::GIVES,
                never_fails: &[#(::pqfold_eval::Kind::#never_fails),*],
                volatile: #volatile,
                outward: #outward,
                first_loop: #first_loop,
                reduces: #reduces,
                body: |arguments, column| native::Output::deliver(#rust_name(#context #(arguments.read(#positions)?),*), column),
            };
            native::inventory::submit!(native::Declaration::Function(&NATIVE));
        };
    })
}

/// A `native::FirstLoop`, for the functions from a scalar that are light enough to gain by one.
fn first_loop(function: &Ident, context: Option<&Tokens>, types: &[Tokens], output: &Tokens) -> Tokens {
    const SCALARS: [&str; 10] =
        ["str", "TextOr", "Number", "f64", "Dated", "Timed", "Date", "DateTime", "Time", "Duration"];
    const HEAVY: [&str; 7] = ["Table", "Function", "Binary", "Type", "Record", "List", "Value"];
    let mentions = |ty: &Tokens, names: &[&str]| {
        ty.to_string().split(|next: char| !next.is_alphanumeric()).any(|word| names.contains(&word))
    };
    if !types.first().is_some_and(|first| mentions(first, &SCALARS)) || mentions(output, &HEAVY) {
        return quote!(None);
    }
    let (positions, others) = (1..types.len(), Vec::from_iter((1..types.len()).map(|at| format_ident!("other{at}"))));
    quote! {
        Some(|arguments, cells, column| {
            #(let #others = arguments.read(#positions)?;)*
            for row in 0..cells.rows {
                let mut place = None;
                let Some(first) = cells.read(arguments.cx, row, &mut place, column) else { continue };
                let result = #function(#context first #(, Clone::clone(&#others))*);
                if let Err(error) = native::Output::deliver(result, Some(&mut *column)) {
                    column.push_error(error);
                }
            }
            Ok(())
        })
    }
}

fn docs(function: &ItemFn) -> String {
    let line = |attribute: &syn::Attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(LitStr::value(line) + "\n"),
            _ => None,
        },
        _ => None,
    };
    function.attrs.iter().filter_map(line).collect()
}

/// The function's own lifetimes have no meaning in the static that describes it.
fn with_static_lifetimes(ty: &impl ToTokens) -> Tokens {
    let mut after_quote = false;
    let replace = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        match (std::mem::replace(&mut after_quote, is_quote), token) {
            (true, lifetime) => Ident::new("static", lifetime.span()).into(),
            (_, TokenTree::Group(group)) => {
                Group::new(group.delimiter(), with_static_lifetimes(&group.stream())).into()
            }
            (_, other) => other,
        }
    };
    ty.to_token_stream().into_iter().map(replace).collect::<Vec<TokenTree>>().into_iter().collect()
}
