; Vans carry parcels along roads, one at a time.
(define (domain courier)
  (:requirements :strips :typing)
  (:types place van parcel)
  (:predicates (road ?from ?to - place) (parked ?v - van ?p - place) (empty ?v - van)
               (lies ?x - parcel ?p - place) (aboard ?x - parcel ?v - van))
  (:action drive
    :parameters (?v - van ?from ?to - place)
    :precondition (and (parked ?v ?from) (road ?from ?to))
    :effect (and (parked ?v ?to) (not (parked ?v ?from))))
  (:action load
    :parameters (?x - parcel ?v - van ?p - place)
    :precondition (and (parked ?v ?p) (lies ?x ?p) (empty ?v))
    :effect (and (aboard ?x ?v) (not (lies ?x ?p)) (not (empty ?v))))
  (:action unload
    :parameters (?x - parcel ?v - van ?p - place)
    :precondition (and (parked ?v ?p) (aboard ?x ?v))
    :effect (and (lies ?x ?p) (empty ?v) (not (aboard ?x ?v)))))
