//! Where the graph's boxes and arrows go. Plain data, apart from painting.

use std::sync::Arc;

use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, LabelPos, NodeLabel, RankDir};
use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};

use crate::model::{Operator, OperatorId};

const NODE_SIZE: Vec2 = vec2(216.0, 72.0);
const EDGE_LABEL_SIZE: Vec2 = vec2(70.0, 30.0);

pub struct Layout {
    pub nodes: Vec<(Arc<Operator>, Rect)>,
    pub edges: Vec<Edge>,
    pub bounds: Rect,
}

pub struct Edge {
    pub from: OperatorId,
    pub to: OperatorId,
    /// Of all the inputs between these two.
    pub ship_strategies: String,
    pub points: Vec<Pos2>,
    pub label_at: Pos2,
}

impl Layout {
    /// From left to right.
    pub fn of(operators: &[Arc<Operator>]) -> Self {
        let mut graph: Graph<NodeLabel, EdgeLabel, GraphLabel> = Graph::new(GraphOptions::default());
        graph.set_graph(GraphLabel {
            rankdir: RankDir::LR,
            nodesep: 22.0,
            ranksep: 36.0,
            edgesep: 10.0,
            ..GraphLabel::default()
        });
        for operator in operators {
            graph.set_node(
                &*operator.id,
                NodeLabel { width: NODE_SIZE.x.into(), height: NODE_SIZE.y.into(), ..NodeLabel::default() },
            );
        }
        let mut edges: Vec<Edge> = operators.iter().flat_map(|operator| edges_into(operator)).collect();
        edges.retain(|edge| edge.from != edge.to && graph.node(&edge.from).is_some());
        for edge in &edges {
            let (width, height) = (EDGE_LABEL_SIZE.x.into(), EDGE_LABEL_SIZE.y.into());
            graph.set_edge_with_label(
                &*edge.from,
                &*edge.to,
                EdgeLabel { width, height, labelpos: LabelPos::C, ..EdgeLabel::default() },
            );
        }
        let is_laid_out = dugong::layout(&mut graph).is_ok();

        let point = |x: f64, y: f64| pos2(x as f32, y as f32);
        let center = |n: usize, operator: &Operator| {
            let placed =
                graph.node(&operator.id).filter(|_| is_laid_out).and_then(|node| Some(point(node.x?, node.y?)));
            placed.unwrap_or(pos2(n as f32 * (NODE_SIZE.x + EDGE_LABEL_SIZE.x), 0.0))
        };
        let nodes: Vec<(Arc<Operator>, Rect)> = operators
            .iter()
            .enumerate()
            .map(|(n, operator)| (operator.clone(), Rect::from_center_size(center(n, operator), NODE_SIZE)))
            .collect();
        for edge in &mut edges {
            let Some(placed) = graph.edge(&edge.from, &edge.to, None).filter(|_| is_laid_out) else { continue };
            edge.points = placed.points.iter().map(|at| point(at.x, at.y)).collect();
            edge.label_at = point(placed.x.unwrap_or(0.0), placed.y.unwrap_or(0.0));
        }
        edges.retain(|edge| edge.points.len() > 1);
        let corners = nodes
            .iter()
            .flat_map(|(_, rect)| [rect.min, rect.max])
            .chain(edges.iter().flat_map(|edge| edge.points.clone()));
        Self { bounds: Rect::from_points(&corners.collect::<Vec<Pos2>>()), nodes, edges }
    }
}

fn edges_into(operator: &Operator) -> Vec<Edge> {
    let mut inputs: Vec<(&OperatorId, String)> =
        operator.inputs.iter().map(|input| (&input.from, input.ship_strategy.to_lowercase())).collect();
    inputs.sort();
    inputs.dedup();
    let edge = |same: &[(&OperatorId, String)]| Edge {
        from: same[0].0.clone(),
        to: operator.id.clone(),
        ship_strategies: same.iter().map(|(_, strategy)| strategy.as_str()).collect::<Vec<&str>>().join(", "),
        points: Vec::new(),
        label_at: Pos2::ZERO,
    };
    inputs.chunk_by(|a, b| a.0 == b.0).map(edge).collect()
}
