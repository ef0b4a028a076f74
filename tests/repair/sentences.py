# ruff: noqa: E501
"""Model-written sentences. `[a|b]` has a woman's word, then a man's; the source has them in the same order."""

import re

_CHOICE = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")


def version(text, gender):
    return _CHOICE.sub(lambda match: match[1 if gender == "f" else 2], text)


def misgendered(translation, gender):
    """The other gender's words, with this one's names."""
    named = re.sub(r"\[(Mary|Laura)\|\w+\]", lambda match: version(match[0], gender), translation)
    return version(named, "m" if gender == "f" else "f")


BOTH_WAYS = [
    line.split(" = ")
    for line in """
[She|He] is an engineer. = [Ella|Él] es [ingeniera|ingeniero].
[She|He] is a good friend. = Es [una buena amiga|un buen amigo].
[She|He] was the first president of the club. = Fue [la primera presidenta|el primer presidente] del club.
[She|He] is the third minister to resign. = Es [la tercera ministra|el tercer ministro] que dimite.
[She|He] is a bad cook. = Es [una mala cocinera|un mal cocinero].
[She|He] works as an engineer. = Trabaja como [ingeniera|ingeniero].
[She|He] works as a waiter in Lima. = Trabaja de [camarera|camarero] en Lima.
[She|He] became a famous surgeon. = Se convirtió en [una cirujana famosa|un cirujano famoso].
[She|He] is a Spanish writer, poet and translator. = Es [una escritora|un escritor], poeta y [traductora española|traductor español].
[She|He] is a French journalist. = Es [una|un] periodista [francesa|francés].
[She|He] is a retired music teacher. = Es [una profesora|un profesor] de música [jubilada|jubilado].
[She|He] is a German dancer. = Es [una bailarina alemana|un bailarín alemán].
[She|He] is a very talented and generous artist. = Es [una|un] artista muy [talentosa y generosa|talentoso y generoso].
[She|He] is our new assistant. = Es [nuestra nueva|nuestro nuevo] asistente.
[She|He] is a former minister. = Es [una exministra|un exministro].
[She|He] was elected mayor in 1990. = Fue [elegida alcaldesa|elegido alcalde] en 1990.
In 2004 [she|he] was appointed executive director. = En 2004 fue [nombrada directora ejecutiva|nombrado director ejecutivo].
[She|He] was arrested in 1976 and sentenced to ten years. = Fue [detenida|detenido] en 1976 y [condenada|condenado] a diez años.
[She|He] is tired and a little worried. = Está [cansada|cansado] y un poco [preocupada|preocupado].
[She|He] is tall, handsome and rich. = Es [alta, guapa y rica|alto, guapo y rico].
[She|He] has been invited to the party. = Ha sido [invitada|invitado] a la fiesta.
[She|He] felt lonely. = Se sentía [sola|solo].
[She|He] lives alone. = Vive [sola|solo].
[She|He] must be exhausted. = Debe estar [agotada|agotado].
[She|He] wants to be a lawyer. = Quiere ser [abogada|abogado].
[She|He] was the first to arrive. = Fue [la primera|el primero] en llegar.
Is [she|he] married? = ¿Está [casada|casado]?
[She|He] said that [she|he] was sure. = Dijo que estaba [segura|seguro].
[She|He] has a cold. = Está [resfriada|resfriado].
Born in Lugo, [she|he] studied law. = [Nacida|Nacido] en Lugo, estudió derecho.
[She|He] is tired, and the shop is closed. = Está [cansada|cansado] y la tienda está cerrada.
[She|He] is sure that it is broken. = Está [segura|seguro] de que está roto.
The doctor finished [her|his] work. = [La doctora|El doctor] terminó su trabajo.
The doctor has finished [her|his] shift and is tired. = [La médica|El médico] ha terminado su turno y está [cansada|cansado].
The lawyer said that [she|he] was busy. = [La abogada|El abogado] dijo que estaba [ocupada|ocupado].
The judge lost [her|his] keys. = [La jueza|El juez] perdió sus llaves.
The housekeeper lost [her|his] keys. = El [ama|amo] de llaves perdió sus llaves.
The head of the school was proud of [herself|himself]. = [La directora|El director] de la escuela estaba [orgullosa|orgulloso] de sí [misma|mismo].
The teacher who lives here is proud of [her|his] garden. = [La profesora|El profesor] que vive aquí está [orgullosa|orgulloso] de su jardín.
We called the engineer, Mr[s|]. Ortega. = Llamamos [a la ingeniera, la señora|al ingeniero, el señor] Ortega.
This is the office of the architect [Laura|Pedro] Pérez. = Esta es la oficina [de la arquitecta|del arquitecto] [Laura|Pedro] Pérez.
My [aunt|uncle], a retired baker, is ill. = Mi [tía, una panadera jubilada|tío, un panadero jubilado], está [enferma|enfermo].
My [sister|brother] is a nurse. = Mi [hermana|hermano] es [enfermera|enfermero].
[Mary|John] is very tired. = [Mary|John] está muy [cansada|cansado].
I've known [her|him] for a long time, my friend works as an engineer. = [La|Lo] conozco desde hace mucho tiempo, mi [amiga|amigo] trabaja como [ingeniera|ingeniero].
We want to help [her|him]. = Queremos [ayudarla|ayudarlo].
Do you know [her|him]? = ¿[La|Lo] conoces?
They left [her|him] alone. = [La dejaron sola|Lo dejaron solo].
I went with [her|him]. = Fui con [ella|él].
[She|He] is a doctor and loves music. = Es [médica|médico] y le encanta la música.
[She|He] is a musician. = Es [música|músico].
[SHE|HE] IS THE NEW DIRECTOR. = ES [LA NUEVA DIRECTORA|EL NUEVO DIRECTOR].
[She|He] is the <b>new</b> director. = Es [la|el] <b>[nueva|nuevo]</b> [directora|director].
[She|He] is a good person and a good teacher. = Es una buena persona y [una buena profesora|un buen profesor].
[She|He] works as a gondolier. = Trabaja como [gondolera|gondolero].
[She|He] is a radiation oncologist. = Es [una radioncóloga|un radioncólogo].
[She|He] is not entirely wrong. = No está del todo [equivocada|equivocado].
Why is [she|he] angry? = ¿Por qué está [enfadada|enfadado]?
Is [Mary|John] awake? = ¿Está [Mary|John] [despierta|despierto]?
What do you think of [her|him]? = ¿Qué piensas de [ella|él]?
[She|He] is the one who decides. = [Ella es la|Él es el] que decide.
During the war [she|he] was imprisoned. = Durante la guerra fue [encarcelada|encarcelado].
[She|He] is a Danish cyclist, known for [her|his] speed. = Es [una|un] ciclista [danesa, conocida|danés, conocido] por su velocidad.
[She|He] is a judge and [she|he] is married. = Es [una jueza|un juez] y está [casada|casado].
[She|He] is the engineer with whom I work. = Es [la ingeniera con la|el ingeniero con el] que trabajo.
[She|He] is the doctor whom we called. = Es [la médica a la|el médico al] que llamamos.
[She|He] is a friend of mine. = Es [una amiga mía|un amigo mío].
[She|He] is the **new** owner. = Es [la|el] **[nueva|nuevo]** [dueña|dueño].
[She|He] is the new owner. = Es [la|el] «[nueva|nuevo]» [dueña|dueño].
[She|He] is the owner. = Es [la|el]&nbsp;[dueña|dueño].
[She|He] is shy and rarely speaks. = Es [tímida|tímido] y rara vez habla.
[She|He] is neither tall nor thin. = No es ni [alta ni delgada|alto ni delgado].
[She|He] is the 44th president. = Es [la 44.ª presidenta|el 44.º presidente].
[She|He] is an American author and former professor. = Es [una autora|un autor] estadounidense y ex [profesora|profesor].
[She|He] is a Spanish writer, poet, philologist, and translator. = Es [una escritora española|un escritor español], poeta, [filóloga, y traductora|filólogo, y traductor].
[She|He] is no expert. = No es [ninguna experta|ningún experto].
[She|He] is the prime minister. = Es [la primera ministra|el primer ministro].
[She|He] is a hard-working student. = Es [una|un] estudiante [trabajadora|trabajador].
[She|He] is going to be a pilot and is very excited. = Va a ser piloto y está muy [emocionada|emocionado].
[She|He] seems nervous. = Parece [nerviosa|nervioso].
[She|He] fell asleep. = Se quedó [dormida|dormido].
[She|He] was forced to resign. = Se vio [obligada|obligado] a dimitir.
[She|He] is taller than me. = Es más [alta|alto] que yo.
[She|He] did it [herself|himself]. = Lo hizo [ella misma|él mismo].
Dr. Ruiz said that [she|he] was ready. = [La Dra|El Dr]. Ruiz dijo que estaba [lista|listo].
The new nurse was proud of [her|his] work. = [La nueva enfermera|El nuevo enfermero] estaba [orgullosa|orgulloso] de su trabajo.
The tired driver parked [her|his] own car. = [La conductora cansada|El conductor cansado] aparcó su propio coche.
I spoke to the manager, and [she|he] was very kind and attentive. = Hablé con [la|el] gerente, y fue muy amable y [atenta|atento].
The secretary, who is tall, introduced [herself|himself]. = [La secretaria|El secretario], que es [alta|alto], se presentó.
The [female|male] nurse is ready. = [La enfermera|El enfermero] está [lista|listo].
My [daughter|son] wants to become an architect. = Mi [hija|hijo] quiere ser [arquitecta|arquitecto].
[She|He] is the author of the book published in 1990. = Es [la autora|el autor] del libro publicado en 1990.
[She|He] is the owner of a closed shop. = Es [la dueña|el dueño] de una tienda cerrada.
[She|He] is a lawyer, and the judge is a friend. = Es [abogada|abogado], y el juez es un amigo.
""".strip().splitlines()
]
"""A source and its translation. Every word in brackets belongs to one person."""

RIGHT = [
    line.split(" = ")
    for line in """
She has worked all day. = Ella ha trabajado todo el día.
She has always been here. = Siempre ha estado aquí.
He is a good person. = Él es una buena persona.
He is a good sort. = Es buena gente.
He was the victim. = Fue la víctima.
The victim said that he was tired. = La víctima dijo que estaba cansada.
She is a member of the club. = Es miembro del club.
She is a genius. = Es un genio.
She is a treasure. = Ella es un tesoro.
He is a film star. = Es una estrella de cine.
She is the judge. = Es la juez.
She is president. = Es presidente.
She is the doctor. = Es la médico.
She is a soldier. = Es una mujer soldado.
She was awarded the prize. = Le fue concedido el premio.
She said that it was dirty. = Dijo que estaba sucio.
She is sure to win. = Es seguro que ganará.
She is hard to please. = Es duro complacerla.
She went home quickly. = Ella fue rápido a casa.
She is right here. = Ella está justo aquí.
She is under pressure. = Ella está bajo presión.
She is only ten. = Ella solo tiene diez años.
She was just a girl. = Ella era solo una niña.
She is working. = Ella está trabajando.
He is near. = Él está cerca.
He is an optimist. = Él es optimista.
He is Belgian. = Él es belga.
He is a physicist. = Estudia física.
He is a politician. = Se dedica a la política.
He is a policeman. = Está en la policía.
She is an entrepreneur. = Tiene espíritu emprendedor.
She served as director. = Ocupó el cargo de director.
She is one of the best writers. = Es uno de los mejores escritores.
She went to the doctor. = Fue al médico.
She was kissed by him. = Él la besó.
She told him so. = Ella se lo dijo.
I gave it to her. = Se lo di.
She bought a book and read it. = Compró un libro y lo leyó.
He entered the house and slept in it. = Entró en la casa y durmió en ella.
She was born in Lugo and wrote a book published in 1990. = Nació en Lugo y escribió un libro que fue publicado en 1990.
Her book was published in 1990. = Su libro fue publicado en 1990.
Her brother is a doctor. = Su hermano es médico.
The son of the queen is tired. = El hijo de la reina está cansado.
He left his mother, worried. = Dejó a su madre, preocupado.
My brother cleans the house. = Mi hermano limpia la casa.
My mother said nothing. = Mi madre no dijo nada.
Mrs. Delgado is here. = La señora Delgado está aquí.
She is a teacher. = Es profesor/a.
She is the student. = Es el/la estudiante.
She is a teacher. = Es {profesor}.
She is a teacher. = She is a teacher.
She is the {0} teacher. = Es el {0} profesor.
The doctor told the nurse that she had won. = El médico le dijo a la enfermera que había ganado.
I have brothers and sisters. = Tengo hermanos.
She is the %s owner. = Es el %s dueño.
She is the # owner. = Es el # dueño.
She is a teacher. = Es profesor*a.
The men and women were tired. = Los hombres y mujeres estaban cansados.
The women were far from home. = Las mujeres estaban lejos de casa.
She is the Prime Minister. = Es la Primer Ministro.
The son of the governor and candidate Sarah Olson, has been arrested. = El hijo de la gobernadora y candidata Sarah Olson, ha sido arrestado.
Russia is large, and we neglect her. = Rusia es un país grande, y lo abandonamos.
I thank Mrs Haug, the president and my friends. = Doy las gracias a la Sra. Haug, al presidente y a mis amigos.
Madam, I thank Mr Obiols. = Gracias, señora Comisaria, señora.
She is a human being. = Es un ser humano.
She is the head nurse. = Es la enfermera jefe.
She is a transgender woman. = Es una mujer transgénero.
She is dependent on her parents. = Es dependiente de sus padres.
She looks a lot like her mother. = Se parece muchísimo a su madre.
She is Mr. Uda's secretary. = Es la secretaria del Sr. Uda.
She advised him to go alone. = Le aconsejó que fuera solo.
She told him that he was wrong. = Ella le dijo que estaba equivocado.
Mr. Brown's situation is not so bad. = La situación del Sr. Brown no es tan mala.
The law, as he has said, is modest. = La ley, como él ha dicho, es modesta.
Madam President, it is complicated. = Es complicado, señora Presidenta.
However, Madam Commissioner, I agree. = Pero, señora Comisaria, coincido.
Tom, wake up. = Tom, despierta.
The box is light enough for him to carry. = La caja es lo bastante ligera para que él la lleve.
Why doesn't Dad clean? = ¿Por qué no limpia papá?
She is cold. = Tiene frío.
She is afraid. = Tiene miedo.
She was late. = Llegó con retraso.
She is an example to us all. = Es un ejemplo para todos.
She was a witness. = Fue testigo.
She is a model. = Es modelo.
She is a role model. = Es un modelo a seguir.
She is my idol. = Es mi ídolo.
She is the brain of the team. = Ella es el cerebro del equipo.
He is part of the team. = Es parte del equipo.
He was the cause. = Él fue la causa.
He is out. = Él está fuera.
He is on duty. = Está de guardia.
He is a catalyst for change. = Es una pieza clave del cambio.
She is the result of her upbringing. = Es producto de su educación.
She was taken to hospital. = La llevaron al hospital.
She was told that the door was open. = Le dijeron que la puerta estaba abierta.
She was surprised that the film was so long. = Le sorprendió que fuera tan largo el filme.
She is glad that the dog is clean. = Se alegra de que esté limpio el perro.
She is right, it is expensive. = Tiene razón, es caro.
She was happy with the coffee, which was cold. = Disfrutó del café, que estaba frío.
She was unlucky. = Fue mala suerte.
He is a good chap. = Es una bella persona.
She is good at chess. = Se le da bien el ajedrez.
She is bored by films. = El cine es aburrido para ella.
She knows that you are tired. = Sabe que está cansado usted.
She said I was tired. = Dijo que yo estaba cansado.
She and her brother are doctors. = Ella y su hermano son médicos.
She is the daughter of a doctor and writer. = Es hija de un médico y escritor.
She married a Spanish painter, born in Lugo. = Se casó con un pintor español, nacido en Lugo.
She went to the medical centre. = Fue al centro médico.
She is a nurse, see enfermero.html. = Es enfermera, véase enfermero.html.
I did that for her. = Lo hice por ella.
I saw that with her. = Eso lo vi con ella.
The visit pleased him. = La visita le gustó.
He helps her, and she helps him. = Él la ayuda, y ella lo ayuda.
She is welcome. = Su visita es bienvenida.
She is a doctor, I am sure. = Es médica, estoy seguro.
She is ten years old. = Tiene diez años.
She is here today. = Ella está aquí hoy mismo.
She is all I have. = Ella es todo lo que tengo.
She is the best thing in my life. = Ella es lo mejor de mi vida.
She was first. = Ella llegó primero.
She is half asleep. = Ella está medio dormida.
""".strip().splitlines()
]
"""Translations that a repair must leave alone."""
