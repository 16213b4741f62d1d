mod checklist;
mod fixture;
mod rule;
