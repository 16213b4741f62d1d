//! A finding's link paths or scopes as a Mermaid picture.

use std::collections::BTreeSet;

use cmedic_analysis::{Chain, ChainKind};

use super::markdown::{block, clip};

const MOST_STEPS: usize = 30;

/// `None` where a picture would say no more than the sentence does.
pub fn diagram(chains: &[Chain]) -> Option<String> {
    let steps: usize = chains.iter().map(|chain| chain.steps.len()).sum();
    if !(3..=MOST_STEPS).contains(&steps) {
        return None;
    }
    let is_scopes = chains[0].kind == ChainKind::Scopes;
    let mut text = format!("flowchart {}\n", if is_scopes { "TD" } else { "LR" });
    let (mut names, mut edges) = (Vec::new(), BTreeSet::new());
    for chain in chains {
        let mut previous = None;
        for step in &chain.steps {
            let node = names.iter().position(|name| *name == &step.name).unwrap_or_else(|| {
                let note = if is_scopes && !step.note.is_empty() {
                    format!("<br>{}", label(&step.note))
                } else {
                    String::new()
                };
                text += &format!("  n{}[\"{}{note}\"]\n", names.len(), label(&step.name));
                names.push(&step.name);
                names.len() - 1
            });
            if let Some(from) = previous.replace(node)
                && edges.insert((from, node))
            {
                let note = if is_scopes || step.note.is_empty() {
                    String::new()
                } else {
                    format!("|\"{}\"|", label(&step.note))
                };
                text += &format!("  n{from} -->{note} n{node}\n");
            }
        }
    }
    Some(block("mermaid", &text))
}

/// Mermaid's own entity codes keep any character from ending a label.
fn label(text: &str) -> String {
    let plain = |character: char| character.is_alphanumeric() || " .,/-_()".contains(character);
    let encode = |it: char| if plain(it) { it.to_string() } else { format!("#{};", u32::from(it)) };
    clip(&text.replace('`', ""), 80).chars().map(encode).collect()
}
